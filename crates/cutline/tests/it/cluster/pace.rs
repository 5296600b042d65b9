//! Workers that share a host, and hosts that share a worker.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use cutline_testkit::{Origin, Reply};
use futures_util::future::join_all;
use serde_json::json;

use super::{Rig, pages_asked, tree, until};

#[tokio::test(flavor = "multi_thread")]
async fn every_worker_keeps_to_robots_txt_and_to_a_refusal_that_one_of_them_got() {
    let (rig, asked) = (Rig::small(), Arc::new(AtomicUsize::new(0)));
    let origins = join_all([(); 3].map(|()| {
        let (asked, page) = (Arc::clone(&asked), tree(15));
        Origin::start(move |seen| {
            if seen.path == "/robots.txt" {
                Reply::text("User-agent: *\nDisallow: /15\nCrawl-delay: 0.1")
            } else if seen.path[1..].parse::<u32>().is_ok() && asked.fetch_add(1, SeqCst) == 9 {
                Reply::status(429).header("retry-after", "3")
            } else {
                page(seen)
            }
        })
    }))
    .await;
    let _workers = join_all((0..3).map(async |worker| {
        let signed = origins.iter().map(|to| format!("--header={}=worker:{worker}", to.url("/")));
        let signed: Vec<_> = signed.collect();
        let args = ["--role=fetch", "--hosts=1", "--max-connections=1"].into_iter();
        rig.ready_worker(&args.chain(signed.iter().map(String::as_str)).collect::<Vec<_>>()).await
    }))
    .await;
    let targets: Vec<_> = origins.iter().map(|origin| origin.url("/1")).collect();
    let summary = rig.crawl(&targets.iter().map(|url| url.as_str()).collect::<Vec<_>>()).await;
    let states = &summary["states"];
    assert_eq!((&states["blocked"], &states["failed"]), (&json!(3), &json!(null)));

    let mut exchanges: Vec<_> = origins.iter().flat_map(Origin::exchanges).collect();
    exchanges.sort_by_key(|exchange| exchange.seen.at);
    let refused = exchanges.iter().position(|exchange| exchange.status == Some(429)).unwrap();
    let log: Vec<_> = exchanges.into_iter().map(|exchange| exchange.seen).collect();
    assert!(log.iter().all(|seen| seen.path != "/15"));
    assert!(log[refused + 1].at - log[refused].at > Duration::from_millis(2990));
    let after: Vec<_> = log[refused + 1..].iter().filter(|s| s.path != "/robots.txt").collect();
    assert!(after.iter().map(|seen| seen.header("worker")).collect::<BTreeSet<_>>().len() > 1);
    // With one request open, the server's own delays can shorten the whole by one gap at most.
    let (span, gaps) = (after[after.len() - 1].at - after[0].at, after.len() as u32 - 1);
    assert!(span > Duration::from_millis(99) * (gaps - 1), "{gaps} gaps in {span:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn more_slow_hosts_than_a_worker_takes_at_once_keep_no_other_waiting() {
    let rig = Rig::small();
    let _worker = rig.worker(&["--role=fetch", "--hosts=1", "--timeout=1h"]);
    let slow = join_all((2..11).map(|host| {
        let links: String = (0..200).map(|page| format!("<a href=/{page}>on</a>")).collect();
        Origin::builder().ip([127, 0, 0, host].into()).start(move |seen| match &*seen.path {
            "/" => Reply::html(&links),
            page if page[1..].parse::<u32>().is_ok() => Reply::hang(),
            _ => Reply::status(404),
        })
    }))
    .await;
    let targets: Vec<_> = slow.iter().map(|origin| origin.url("/")).collect();
    let _backlog = rig.start_crawl(&targets.iter().map(|url| url.as_str()).collect::<Vec<_>>());
    until(|| slow.iter().any(|origin| pages_asked(origin) > 0)).await;

    let quick = Origin::start(tree(50)).await;
    assert_eq!(rig.crawl(&[quick.url("/1").as_str()]).await["run"]["fetched"], 50);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_renders_of_a_host_that_is_held_keep_no_other_waiting() {
    let page =
        |links| Reply::html(format!("<title>App</title><script src=/app.js></script>{links}"));
    let links: String = (0..5).map(|page| format!("<a href=/{page}>on</a>")).collect();
    let (home, leaf) = (page(links), page(String::new()));
    let quick = Origin::site([("/", leaf.clone()), ("/app.js", Reply::script(""))]).await;
    let held = Origin::builder().ip([127, 0, 0, 2].into()).start(move |seen| match &*seen.path {
        "/" => home.clone(),
        "/app.js" => Reply::status(429).header("retry-after", "100"),
        page if page[1..].parse::<u32>().is_ok() => leaf.clone(),
        _ => Reply::status(404),
    });
    let (rig, held) = (Rig::small(), held.await);
    let _fetcher = rig.worker(&["--role=fetch"]);
    let _backlog = rig.start_crawl(&[held.url("/").as_str()]);
    until(|| pages_asked(&held) == 5).await;
    let _renderer = rig.worker(&["--role=render", "--renders=1"]);
    held.requested("/app.js").await;

    assert_eq!(rig.crawl(&[quick.url("/").as_str()]).await["run"]["rendered"], 1);
    assert_eq!(held.paths().iter().filter(|path| *path == "/app.js").count(), 1);
}
