//! Many clients at one host. These count the host's turns, so the machine's load does not matter.

use std::{collections::HashMap, time::Duration};

use cutline_server::ServerOptions;
use cutline_testkit::{Origin, Reply, Seen};
use futures_util::future::join_all;
use serde_json::json;
use tokio::task::JoinSet;

use crate::harness::{Running, Setup, eventually};

const RATE: f64 = 100.0;

fn limit(client: usize) -> usize {
    1000 + 100 * client
}

fn share(client: usize) -> usize {
    1 + client % 3
}

async fn thirty_clients(adjust: fn(&mut ServerOptions)) -> (Origin, Running, Vec<String>) {
    let names: Vec<_> = (0..30).map(|n| n.to_string()).collect();
    let table =
        |n| format!("{n} = {{ user_agent = '{n}', limit = {}, share = {} }}\n", limit(n), share(n));
    let clients: String = (0..30).map(table).collect();
    let keys: Vec<_> = names.iter().map(String::as_str).collect();
    let service = Running::with(Setup { clients: &clients, keys: &keys, adjust }).await;
    let site = Origin::start(|seen| match &*seen.path {
        "/robots.txt" => Reply::status(404),
        path => Reply::text(format!("{path} ").repeat(5000)),
    });
    (site.await, service, names)
}

fn one_pace(options: &mut ServerOptions) {
    options.platform.fetch.max_rate = Some(RATE);
    options.platform.fetch.max_connections = Some(4);
}

/// Waits for `turns` requests after every client has got going, and checks how they were shared.
/// The pace is checked over the whole log, from the first rush on.
async fn assert_fair(site: &Origin, turns: usize) {
    let client = |seen: &Seen| seen.header("user-agent").unwrap().parse::<usize>().unwrap();
    let log = eventually("enough turns", async || {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let (log, mut counts) = (site.log(), HashMap::<_, usize>::new());
        let mut going = 0;
        let start = log.iter().position(|seen| {
            let count = counts.entry(client(seen)).or_default();
            *count += 1;
            going += usize::from(*count == 4);
            going == 30
        })?;
        log.get(start..start + turns).map(<[Seen]>::to_vec)
    })
    .await;
    let weights: usize = (0..30).map(share).sum();
    let error = |n| {
        let got = log.iter().filter(|seen| client(seen) == n).count();
        (got as f64 * weights as f64 / (turns * share(n)) as f64 - 1.0).abs()
    };
    let worst = (0..30).map(error).fold(0.0, f64::max);
    let log = site.log();
    let in_two_seconds = |(at, first): (usize, &Seen)| {
        log[at..].partition_point(|seen| seen.at - first.at < Duration::from_secs(2))
    };
    let busiest = log.iter().enumerate().map(in_two_seconds).max().unwrap();
    println!("worst share off by {:.1}%; at most {busiest} requests in two seconds", 100.0 * worst);
    assert!(worst <= 0.1 && busiest as f64 <= 2.2 * RATE && site.peak_in_flight() <= 4);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn thirty_crawls_get_their_own_cuts_and_fair_shares_of_one_pace() {
    let (site, service, names) = thirty_clients(one_pace).await;
    let urls: Vec<_> = (0..500).map(|n| site.url(&format!("/{n}"))).collect();
    let begin = async |name| {
        service.caller(name).begin(json!({"urls": urls, "max_depth": 0, "links_only": true})).await
    };
    join_all(names.iter().map(|name| begin(name))).await;
    assert_fair(&site, 1200).await;
    for (n, name) in names.iter().enumerate() {
        let pages = service.caller(name).list("/v1/pages?state=fetched", "pages").await;
        assert!(!pages.is_empty());
        for fetch in pages.iter().map(|page| &page["fetch"]) {
            let kept =
                fetch["header_bytes"].as_u64().unwrap() + fetch["body_bytes"].as_u64().unwrap();
            assert_eq!((kept, &fetch["truncated"]), (limit(n) as u64, &json!("length")));
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn thirty_callers_of_fetch_get_the_same() {
    let (site, service, names) = thirty_clients(one_pace).await;
    let mut callers = JoinSet::new();
    for (n, name) in names.iter().enumerate().flat_map(|client| [client; 4]) {
        let (caller, request) = (service.caller(name), json!({"url": site.url("/page")}));
        callers.spawn(async move {
            loop {
                let fetch = &caller.post("/v1/fetch", request.clone()).await.ok()["fetch"];
                let kept =
                    fetch["header_bytes"].as_u64().unwrap() + fetch["body_bytes"].as_u64().unwrap();
                assert_eq!(kept, limit(n) as u64);
            }
        });
    }
    assert_fair(&site, 1200).await;
    assert!(callers.try_join_next().is_none());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_queue_of_100_000_delays_anothers_fetch_by_two_turns_at_most() {
    let site = Origin::start(|_| Reply::text("Tea")).await;
    let adjust = |options: &mut ServerOptions| options.platform.fetch.max_rate = Some(4.0);
    let service = Running::with(Setup {
        clients: "bulk = {}\nsingle = {}",
        keys: &["bulk", "single"],
        adjust,
    })
    .await;
    let urls: Vec<_> = (0..100_000).map(|n| site.url(&format!("/{n}"))).collect();
    let crawl = service.caller("bulk").begin(json!({"urls": urls, "max_depth": 0})).await;
    let is_bulk = |seen: &&Seen| seen.header("user-agent").unwrap().contains("bulk");

    // The first fetch also waits for its client's robots.txt.
    let mut waits = Vec::new();
    for n in 0..5 {
        let turns = || site.log().iter().filter(is_bulk).count();
        let so_far = turns().max(3);
        eventually("the crawl to fetch", async || (turns() > so_far).then_some(())).await;
        let (before, path) = (site.log().len(), format!("/single/{n}"));
        let page =
            service.caller("single").post("/v1/fetch", json!({"url": site.url(&path)})).await;
        assert_eq!(page.ok()["fetch"]["status"], 200);
        waits.push(
            site.log()[before..]
                .iter()
                .take_while(|seen| seen.path != path)
                .filter(is_bulk)
                .count(),
        );
    }
    println!("the crawl's turns before each fetch: {waits:?}");
    assert!(waits.iter().all(|turns| *turns <= 2));
    assert!(service.get(&crawl).await.ok()["progress"]["queued"].as_u64().unwrap() > 99_000);
}
