//! `cutline serve` and `cutline keys` on a cluster.

use std::time::Duration;

use cutline_testkit::{Origin, Reply};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Rig, send, until};
use crate::{harness::Desk, serve::Served};

const PAGES: usize = 150;

/// A chain of pages, which takes a while at any pace.
async fn chain() -> Origin {
    Origin::start(|seen| match seen.path[1..].parse::<usize>() {
        Ok(n) => Reply::html(format!("Page {n} <a href=/{}>on</a>", (n + 1) % PAGES))
            .delay(Duration::from_millis(80)),
        Err(_) => Reply::status(404),
    })
    .await
}

/// Loses the node that leads in mid-crawl, and checks that another finishes the crawl and its count.
async fn lose_the_leader(signal: Signal) {
    let (rig, site) = (Rig::small(), chain().await);
    let _worker = rig.worker(&["--role", "fetch"]);
    let (first, second) =
        (Served::start(&rig.desk, &[]).await, Served::start(&rig.desk, &[]).await);
    let request = json!({"url": site.url("/0"), "max_pages": PAGES - 10, "trap_guards": false});
    let (_, crawl) = first.call("POST /v1/crawls", request).await;
    let path = format!("/v1/crawls/{}", crawl["id"].as_str().unwrap());
    let is_under_way = |crawl: &Value| crawl["progress"]["fetched"].as_u64() > Some(10);
    second.until(&path, is_under_way).await;

    send(&first.process, signal);
    // The workers go on by themselves.
    let seen = site.log().len();
    until(|| site.log().len() > seen + 10).await;
    let crawl = second.until(&path, |crawl| crawl["state"] == "finished").await;
    assert_eq!(crawl["progress"]["fetched"], PAGES - 10);
    if signal == Signal::STOP {
        send(&first.process, Signal::CONT);
        assert_eq!(first.until(&path, |crawl| crawl["state"] == "finished").await, crawl);
    }
    assert_eq!(second.call(&format!("GET {path}"), json!({})).await.1, crawl);
    let pages = rig.desk.export("pages").await;
    assert_eq!(pages.iter().filter(|page| page["fetch"]["status"] == 200).count(), PAGES - 10);
}

#[tokio::test]
async fn another_node_finishes_the_crawl_of_one_that_is_killed() {
    lose_the_leader(Signal::KILL).await;
}

#[tokio::test]
async fn a_node_that_was_frozen_undoes_nothing() {
    lose_the_leader(Signal::STOP).await;
}

#[tokio::test]
async fn keys_move_into_a_cluster_and_are_made_there() {
    let (rig, alone) = (Rig::small(), Desk::new());
    let moved = alone.ok(&["keys", "create", "--admin"]).await.stdout;
    rig.desk.ok(&["migrate", &alone.path("cutline-store").display().to_string()]).await;
    let made = rig.desk.ok(&["keys", "create", "googlebot"]).await.stdout;
    assert_eq!(rig.desk.json(&["keys", "list"]).await.as_array().unwrap().len(), 2);

    let service = Served::start(&rig.desk, &[]).await;
    for (key, status) in [(moved.trim(), 200), (made.trim(), 200), ("", 401)] {
        assert_eq!(service.call(&format!("GET /v1/usage?key={key}"), json!({})).await.0, status);
    }
    rig.desk.run(&["serve", "--max-store", "1GB"]).await.fails(2, "folder");
    let store = ["serve", "--store", &rig.postgres.url()];
    alone.run(&store).await.fails(2, "--nats");
    alone.run(&["serve", "--nats", &rig.nats.url()]).await.fails(2, "postgres://");
}
