//! Fetchers that share a host.

use std::time::{Duration, Instant};

use cutline_cluster::{Cluster, NatsOptions};
use cutline_core::Clients;
use cutline_fetch::{FetchOptions, Fetcher, Reach, Request};
use cutline_testkit::{Nats, Origin, Reply};
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

async fn fetcher(nats: &Nats) -> Fetcher {
    let cluster = Cluster::connect(&NatsOptions::new(nats.urls())).await.unwrap();
    let mut options = FetchOptions::default();
    (options.max_connections, options.max_rate) = (Some(2), Some(20.0));
    options.shared_pace = Some(cluster.pace());
    Fetcher::new(options).unwrap()
}

async fn fetch(fetcher: &Fetcher, origin: &Origin, path: &str) {
    let (url, client) = (origin.url(path), Clients::built_in().get("cutline").unwrap());
    let response = fetcher.fetch(Request::new(url.clone(), client, Reach::target(&url))).await;
    assert_eq!(response.unwrap().status, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_that_start_together_keep_one_pace() {
    let nats = Nats::start(3);
    let origin = Origin::start(|_| Reply::text("").delay(Duration::from_millis(60))).await;
    let fetchers = join_all((0..3).map(|_| fetcher(&nats))).await;
    join_all(fetchers.iter().map(|fetcher| fetch(fetcher, &origin, "/first"))).await;
    let started = Instant::now();
    join_all(fetchers.iter().cycle().take(60).map(|fetcher| fetch(fetcher, &origin, "/"))).await;
    assert!(started.elapsed() > Duration::from_millis(59 * 49));
    assert!(origin.peak_in_flight() <= 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_fetched_without_the_pace_nor_at_once_after_a_wipe() {
    let (mut nats, origin) = (Nats::start(1), Origin::start(|_| Reply::text("")).await);
    let (old, term) = (fetcher(&nats).await, Duration::from_secs(5));
    fetch(&old, &origin, "/before").await;
    nats.kill(0);
    sleep(term).await;
    assert!(timeout(Duration::from_secs(1), fetch(&old, &origin, "/without")).await.is_err());

    let wiped_at = Instant::now();
    nats.wipe();
    let new = fetcher(&nats).await;
    tokio::join!(fetch(&new, &origin, "/new"), fetch(&old, &origin, "/old"));
    assert_eq!(origin.paths()[..2], ["/robots.txt", "/before"]);
    assert!(origin.log()[2].at > wiped_at + term);
}
