//! Faults in mid-crawl, on three workers and three JetStream replicas. Each must end with every
//! page stored once, and with the host's log within its pace.

use std::{collections::BTreeSet, io::read_to_string, time::Duration};

use cutline_testkit::{Origin, Reply, Seen};
use flate2::read::MultiGzDecoder;
use futures_util::TryStreamExt;
use rustix::process::Signal;
use serde_json::Value;
use tokio::{
    process::Child,
    time::{sleep, timeout},
};

use super::{DEADLINE, Rig, end_of, send, until};

const RATE: usize = 20;
const CONNECTIONS: usize = 2;
const POISON: &str = "/poison";

struct Trial {
    rig: Rig,
    /// Three origins of one host, so that several workers share its pace.
    origins: Vec<Origin>,
    pages: usize,
    workers: Vec<Child>,
    crawl: Option<Child>,
}

impl Trial {
    /// Starts a crawl of `each` pages on each origin, and waits until it is well under way.
    async fn start(each: usize, is_poisoned: bool) -> Self {
        let mut origins = Vec::new();
        for site in 0..3 {
            let page = move |seen: &Seen| match seen.path[1..].parse::<usize>() {
                Ok(n) => {
                    let children = (4 * n + 1..=4 * n + 4).filter(|child| *child < each);
                    let mut links: String =
                        children.map(|n| format!("<a href=/{n}>on</a>")).collect();
                    if is_poisoned && (site, n) == (0, 6) {
                        links += &format!("<a href={POISON}>on</a>");
                    }
                    Reply::html(format!("<title>Page {n} of {site}</title>{links}"))
                        .delay(Duration::from_millis(40))
                }
                Err(_) if seen.path == POISON => Reply::hang(),
                Err(_) => Reply::status(404),
            };
            origins.push(Origin::start(page).await);
        }
        let (rig, pages) = (Rig::full(), 3 * each);
        let mut trial = Self { rig, origins, pages, workers: Vec::new(), crawl: None };
        (0..3).for_each(|_| trial.add_worker());
        let targets: Vec<_> = trial.origins.iter().map(|origin| origin.url("/0")).collect();
        let targets: Vec<_> = targets.iter().map(|url| url.as_str()).collect();
        trial.crawl = Some(trial.rig.start_crawl(&targets));
        trial.go_on(if is_poisoned { 1 } else { 60 }).await;
        trial
    }

    /// Adds a worker that signs its requests with its number.
    fn add_worker(&mut self) {
        let mut args = format!("--role=fetch --hosts=1 --lease=5s --max-rate={RATE}");
        args += &format!(" --max-connections={CONNECTIONS}");
        for origin in &self.origins {
            args += &format!(" --header={}=worker:{}", origin.url("/"), self.workers.len());
        }
        self.workers.push(self.rig.worker(&args.split(' ').collect::<Vec<_>>()));
    }

    fn log(&self) -> Vec<Seen> {
        let mut log: Vec<_> = self.origins.iter().flat_map(Origin::log).collect();
        log.sort_by_key(|seen| seen.at);
        log
    }

    /// Waits for so many more requests, and asserts that the crawl is still in its middle.
    async fn go_on(&self, requests: usize) {
        let wanted = self.log().len() + requests;
        assert!(wanted < self.pages);
        until(|| self.log().len() >= wanted).await;
    }

    fn sender_of(&self, seen: &Seen) -> &Child {
        &self.workers[seen.header("worker").unwrap().parse::<usize>().unwrap()]
    }

    /// The worker that made the last request.
    fn busy_worker(&self) -> &Child {
        self.sender_of(self.log().last().unwrap())
    }

    /// The NATS server that leads the stream with `word` in its name.
    async fn leader(&self, word: &str) -> usize {
        let nats = async_nats::connect(self.rig.nats.urls()).await.unwrap();
        let jetstream = async_nats::jetstream::new(nats);
        let ask = async || {
            let streams: Vec<_> = jetstream.streams().try_collect().await.ok()?;
            let stream = streams.into_iter().find(|stream| stream.config.name.contains(word))?;
            assert_eq!(stream.config.num_replicas, 3);
            let cluster = stream.cluster?;
            // Killing it must leave two servers that can go on.
            let followers = cluster.replicas.iter().filter(|replica| replica.current).count();
            let leader = cluster.leader.filter(|_| followers == 2)?;
            (0..3).find(|node| self.rig.nats.name(*node) == leader)
        };
        let elected = async {
            loop {
                match ask().await {
                    Some(leader) => break leader,
                    None => sleep(Duration::from_millis(100)).await,
                }
            }
        };
        timeout(DEADLINE, elected).await.unwrap()
    }

    /// Waits for the crawl's end, checks it, and gives the pages that are not indexed.
    async fn finish(mut self) -> Vec<Value> {
        let run = end_of(self.crawl.take().unwrap()).await;
        assert_eq!((run.status, &run.json()["ending"]), (Some(0), &"finished".into()));
        let ended = self.workers.iter_mut().filter_map(|worker| worker.try_wait().unwrap());
        ended.for_each(|status| assert_eq!(status.code(), None, "a worker ended by itself"));
        let (indexed, others): (Vec<_>, Vec<_>) =
            self.rig.desk.export("pages").await.into_iter().partition(|p| p["state"] == "indexed");
        let changes = self.rig.desk.export("changes").await;
        for rows in [&indexed, &changes] {
            let urls: BTreeSet<_> = rows.iter().map(|row| row["url"].as_str()).collect();
            assert_eq!((rows.len(), urls.len()), (self.pages, self.pages));
        }
        assert_eq!(run.json()["run"]["visited"], self.pages + others.len());
        let warc = self.rig.desk.ok(&["export", "warc"]).await.bytes;
        let warc = read_to_string(MultiGzDecoder::new(&*warc)).unwrap();
        let titles: Vec<_> = warc.split("<title>").skip(1).map(|on| on.split('<').next()).collect();
        assert_eq!((titles.len(), BTreeSet::from_iter(&titles).len()), (self.pages, self.pages));

        let (log, window) = (self.log(), Duration::from_secs(2));
        let within =
            |at: usize| log[at..].iter().take_while(|s| s.at < log[at].at + window).count();
        let busiest = (0..log.len()).map(within).max().unwrap();
        let exchanges = self.origins.iter().flat_map(Origin::exchanges);
        let spans: Vec<_> =
            exchanges.filter_map(|e| Some(e.seen.at..e.seen.at + e.latency?)).collect();
        let open_at = |seen: &Seen| spans.iter().filter(|span| span.contains(&seen.at)).count();
        let most_open = log.iter().map(open_at).max().unwrap();
        let senders: BTreeSet<_> = log.iter().map(|seen| seen.header("worker")).collect();
        println!(
            "{} pages in {} s by {} requests of {} workers; at most {busiest} in 2 s, {most_open} open",
            self.pages,
            run.json()["seconds"],
            log.len(),
            senders.len(),
        );
        // A server on a busy machine may read all its open requests late.
        assert!(busiest <= 2 * RATE + 1 + CONNECTIONS && most_open <= CONNECTIONS);
        others
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_is_killed() {
    let trial = Trial::start(50, false).await;
    send(trial.busy_worker(), Signal::KILL);
    assert!(trial.finish().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow"]
async fn a_worker_is_frozen_past_its_acknowledgement_time_and_woken() {
    let trial = Trial::start(250, false).await;
    let frozen = trial.busy_worker();
    send(frozen, Signal::STOP);
    sleep(Duration::from_secs(25)).await;
    trial.go_on(1).await;
    send(frozen, Signal::CONT);
    assert!(trial.finish().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow"]
async fn the_leader_of_each_stream_is_killed() {
    let mut trial = Trial::start(250, false).await;
    let first = trial.leader("fetch").await;
    trial.rig.nats.kill(first);
    // Long enough for each turn to end, and go through the queue again.
    trial.go_on(17 * RATE).await;
    trial.rig.nats.restart(first);
    trial.go_on(3 * RATE).await;
    let second = trial.leader("pace").await;
    trial.rig.nats.kill(second);
    trial.go_on(1).await;
    assert!(trial.finish().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow"]
async fn all_of_jetstreams_data_is_wiped() {
    let mut trial = Trial::start(150, false).await;
    trial.rig.nats.wipe();
    trial.go_on(1).await;
    assert!(trial.finish().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow"]
async fn postgresql_is_killed_and_restarted() {
    let mut trial = Trial::start(100, false).await;
    trial.rig.postgres.kill();
    sleep(Duration::from_secs(8)).await;
    trial.rig.postgres.restart();
    assert!(trial.finish().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow"]
async fn the_bucket_is_away_for_30_seconds() {
    let mut trial = Trial::start(100, false).await;
    trial.rig.s3.as_mut().unwrap().kill();
    sleep(Duration::from_secs(30)).await;
    trial.rig.s3.as_mut().unwrap().restart();
    assert!(trial.finish().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow"]
async fn a_url_that_kills_every_worker_that_takes_it_is_set_aside() {
    let mut trial = Trial::start(50, true).await;
    for deaths in 0..4 {
        let poisoned = || trial.log().into_iter().filter(|seen| seen.path == POISON).nth(deaths);
        until(|| poisoned().is_some()).await;
        send(trial.sender_of(&poisoned().unwrap()), Signal::KILL);
        trial.add_worker();
    }
    let url = trial.origins[0].url(POISON);
    let [page] = &trial.finish().await[..] else { panic!("more than the one was lost") };
    assert_eq!([&page["url"], &page["state"]], [url.as_str(), "failed"]);
    assert_eq!(page["reason"], "it was set aside: 4 workers stopped while they had it");
}
