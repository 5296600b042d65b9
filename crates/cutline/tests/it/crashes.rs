//! Whatever ends a crawl, the same command finishes it as if nothing had.

use std::{collections::BTreeSet, fs, io::Read, process::Stdio, time::Duration};

use cutline_testkit::{Origin, Reply};
use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::{process::Child, time::timeout};

use crate::harness::{CUTLINE, Desk, Run};

const PAGES: usize = 240;

/// A tree of pages with duplicates, canonicals, redirects, cuts and dead links, which takes two
/// connections a few seconds.
async fn site() -> Origin {
    Origin::start(|seen| {
        let path = seen.path.trim_start_matches("/moved");
        let Some(n) = path[1..].parse::<usize>().ok().filter(|n| *n < PAGES) else {
            return Reply::status(404);
        };
        if path != seen.path {
            return Reply::redirect(301, path);
        }
        let (first, next) = (3 * n + 1, if n % 7 == 0 { "/moved" } else { "" });
        let links = format!(
            "<a href=/{first}></a><a href={next}/{}></a><a href=/{}></a>",
            first + 1,
            first + 2
        );
        let links = if first <= PAGES { &links } else { "" };
        let head = if n % 11 == 5 {
            format!("<link rel=canonical href=/{}>", n + 1)
        } else {
            String::new()
        };
        let own = if n % 13 == 3 { 3 } else { n };
        let words: String = (0..if n % 9 == 0 { 1500 } else { 200 })
            .map(|i| format!("w{:x} ", own * 7919 + i * i))
            .collect();
        Reply::html(format!("{head}<title>Page {own}</title>{links}<p>common {words}"))
            .delay(Duration::from_millis(25))
    })
    .await
}

fn crawl(origin: &Origin) -> Vec<String> {
    ["crawl", origin.url("/0").as_str(), "--max-connections", "2", "--limit", "8KB"]
        .map(str::to_owned)
        .into()
}

fn start(desk: &Desk, origin: &Origin) -> Child {
    desk.command(&[])
        .args(crawl(origin))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

async fn finish(desk: &Desk, origin: &Origin) {
    let run = Run::from(start(desk, origin).wait_with_output().await.unwrap());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
}

/// The pages and the hits of a store, once its feed and its archive are seen to agree with them.
async fn contents(desk: &Desk) -> (Vec<Value>, BTreeSet<String>) {
    let pages = desk.export("pages").await;
    let hits = desk.hits("common").await;
    let url = |row: &Value| row["url"].as_str().unwrap().to_owned();
    let indexed: BTreeSet<_> =
        pages.iter().filter(|page| page["state"] == "indexed").map(url).collect();
    assert_eq!((hits.len(), &hits.into_iter().collect()), (indexed.len(), &indexed));

    let mut fed = BTreeSet::new();
    for change in desk.export("changes").await {
        assert!(if change["change"] == "removed" {
            fed.remove(&url(&change))
        } else {
            fed.insert(url(&change))
        });
    }
    assert_eq!(fed, indexed);

    let mut warc = String::new();
    flate2::read::MultiGzDecoder::new(&*desk.ok(&["export", "warc"]).await.bytes)
        .read_to_string(&mut warc)
        .unwrap();
    let archived: BTreeSet<_> =
        warc.lines().filter_map(|line| line.strip_prefix("WARC-Target-URI: ")).collect();
    assert!(indexed.iter().all(|url| archived.contains(&**url)));

    let facts = |page: &Value| {
        json!([page["url"], page["state"], page["reason"], page["digest"], page["refresh_error"]])
    };
    (pages.iter().map(facts).collect(), indexed)
}

async fn undisturbed(origin: &Origin) -> (Vec<Value>, BTreeSet<String>) {
    let desk = Desk::new();
    finish(&desk, origin).await;
    let contents = contents(&desk).await;
    assert!(contents.0.len() > PAGES && (150..PAGES).contains(&contents.1.len()));
    contents
}

async fn survives(mut kills: u32) {
    let origin = site().await;
    let expected = undisturbed(&origin).await;
    let mut random = TestRunner::new(cutline_testkit::seeded(1));
    // Half of the moments fall in start-up and recovery, and half anywhere.
    let moments = prop_oneof![0..300_u64, 0..3000_u64];
    while kills > 0 {
        let desk = Desk::new();
        while kills > 0 {
            let mut child = start(&desk, &origin);
            let moment = Duration::from_millis(moments.new_tree(&mut random).unwrap().current());
            if timeout(moment, child.wait()).await.is_ok() {
                break;
            }
            child.kill().await.unwrap();
            kills -= 1;
        }
        finish(&desk, &origin).await;
        assert_eq!(contents(&desk).await, expected);
    }
}

#[tokio::test]
async fn a_few_kills_lose_nothing() {
    survives(6).await;
}

#[tokio::test]
#[ignore = "slow"]
async fn a_hundred_kills_lose_nothing() {
    survives(100).await;
}

#[tokio::test]
async fn a_torn_archive_is_mended() {
    let origin = site().await;
    let desk = Desk::new();
    finish(&desk, &origin).await;
    let expected = contents(&desk).await;
    let segment =
        fs::read_dir(desk.path("cutline-store/archive")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&segment).unwrap();
    // A record that was being written, and then records that the disk lost.
    for torn in [&[&whole, &whole[..100]].concat(), &whole[..whole.len() - 5000]] {
        fs::write(&segment, torn).unwrap();
        finish(&desk, &origin).await;
        assert_eq!(contents(&desk).await, expected);
    }
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn a_full_disk_stops_the_crawl_and_loses_nothing() {
    let origin = site().await;
    let desk = Desk::new();
    let script = r#"
        set -e
        mkdir disk && mount -t tmpfs -o size=64k tmpfs disk
        for size in 400k 900k 1500k 64m; do
            "$@" --store disk/store >&2 || echo "exit $?"
            mount -o remount,size=$size disk
        done
        "$@" --store disk/store >&2
        cp -r disk/store cutline-store"#;
    let mut shell = desk.program("unshare");
    let run = Run::of(
        shell
            .args(["--map-root-user", "--mount", "sh", "-c", script, "sh", CUTLINE])
            .args(crawl(&origin)),
    )
    .await;
    let stops = run.stdout.lines().inspect(|line| assert_eq!(*line, "exit 3", "{run:?}")).count();
    assert!(run.status == Some(0) && stops >= 2, "{run:?}");
    assert_eq!(run.stderr.matches("the store's disk is full").count(), stops, "{}", run.stderr);
    assert_eq!(contents(&desk).await, undisturbed(&origin).await);
}

#[tokio::test]
async fn readers_work_beside_one_writer_and_ctrl_c_saves_its_work() {
    let origin = Origin::site([
        ("/0", Reply::html("<p>common <a href=/slow>next</a>")),
        ("/slow", Reply::hang()),
    ])
    .await;
    let desk = Desk::new();
    let child = start(&desk, &origin);
    origin.requested("/slow").await;
    Run::from(start(&desk, &origin).wait_with_output().await.unwrap())
        .fails(3, "another crawl is writing");
    timeout(Duration::from_secs(60), async { while desk.hits("common").await.is_empty() {} })
        .await
        .unwrap();
    assert_eq!(desk.export("pages").await[1]["state"], "queued");

    kill_process(Pid::from_raw(child.id().unwrap().cast_signed()).unwrap(), Signal::INT).unwrap();
    let stopped = Run::from(child.wait_with_output().await.unwrap());
    assert!(
        stopped.status == Some(130) && stopped.stdout.contains("The same command resumes"),
        "{stopped:?}"
    );

    origin.set("/slow", Reply::html("<p>common at last"));
    finish(&desk, &origin).await;
    assert_eq!(desk.hits("common").await.len(), 2);
    assert_eq!(origin.paths().iter().filter(|path| *path == "/0").count(), 1);
}
