//! Fetchers that share a host.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use cutline_cluster::{Cluster, NatsOptions};
use cutline_core::{Client, Clients};
use cutline_fetch::{FetchOptions, Fetcher, Reach, Request};
use cutline_testkit::{Nats, Origin, Reply};
use futures_util::{StreamExt, future::join_all};
use tokio::time::{sleep, timeout};

async fn fetcher(nats: &Nats) -> Fetcher {
    fetcher_with(nats, 2).await
}

async fn fetcher_with(nats: &Nats, connections: u32) -> Fetcher {
    let cluster = Cluster::connect(&NatsOptions::new(nats.urls())).await.unwrap();
    let mut options = FetchOptions::default();
    (options.max_connections, options.max_rate) = (Some(connections), Some(20.0));
    options.shared_pace = Some(cluster.pace());
    Fetcher::new(options).unwrap()
}

async fn fetch(fetcher: &Fetcher, origin: &Origin, path: &str) {
    assert_eq!(status(fetcher, client(1), origin, path).await, 200);
}

async fn status(fetcher: &Fetcher, client: Arc<Client>, origin: &Origin, path: &str) -> u16 {
    let url = origin.url(path);
    let response = fetcher.fetch(Request::new(url.clone(), client, Reach::target(&url))).await;
    response.unwrap().status.into()
}

fn client(share: u32) -> Arc<Client> {
    let mut client = Client::clone(&Clients::built_in().get("cutline").unwrap());
    (client.name, client.share) = (format!("share-{share}"), share);
    Arc::new(client)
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

#[tokio::test(flavor = "multi_thread")]
async fn one_node_backs_off_for_a_refusal_that_another_got() {
    let (nats, origin) = (Nats::start(1), Origin::start(|_| Reply::text("")).await);
    origin.set("/refused", Reply::status(429));
    let (one, other) = tokio::join!(fetcher_with(&nats, 1), fetcher_with(&nats, 1));
    fetch(&other, &origin, "/before").await;
    assert_eq!(status(&one, client(1), &origin, "/refused").await, 429);
    fetch(&other, &origin, "/after").await;
    let [.., refused, after] = &origin.log()[..] else { panic!("too few were asked for") };
    assert!(after.at - refused.at > Duration::from_millis(990));
}

#[tokio::test(flavor = "multi_thread")]
async fn clients_on_different_nodes_get_their_shares() {
    let (nats, origin) = (Nats::start(1), Origin::start(|_| Reply::text("")).await);
    let nodes = join_all([1, 3].map(async |share| (fetcher_with(&nats, 1).await, share))).await;
    let ask = async |(fetcher, share): &(Fetcher, u32)| {
        status(fetcher, client(*share), &origin, &format!("/{share}")).await
    };
    join_all(nodes.iter().map(ask)).await;
    let before = origin.paths().len();
    join_all(nodes.iter().cycle().take(120).map(ask)).await;
    let small = origin.paths()[before..][..60].iter().filter(|path| *path == "/1").count();
    assert!((10..=20).contains(&small), "{small} of 60");
}

#[tokio::test]
async fn a_write_that_another_beat_is_no_failure_on_any_release_of_nats() {
    let nats = Nats::start(1);
    let pace = Cluster::connect(&NatsOptions::new(nats.urls())).await.unwrap().pace();
    let write = async || pace.write("shop.example", "{}".into(), None).await;
    assert_eq!((write().await.unwrap(), write().await.unwrap()), (true, false));

    // In the bucket's place, this answers as NATS 2.11 does while a write is being replicated.
    let client = async_nats::connect(nats.urls()).await.unwrap();
    let mut writes = client.subscribe("$KV.>").await.unwrap();
    async_nats::jetstream::new(client.clone()).delete_stream("KV_cutline-pace").await.unwrap();
    for (code, outcome) in [(10164, Some(false)), (10023, None)] {
        let refuse = async {
            let inbox = writes.next().await.unwrap().reply.unwrap();
            let refusal = format!(r#"{{"error":{{"code":400,"err_code":{code}}}}}"#);
            client.publish(inbox, refusal.into()).await.unwrap();
        };
        assert_eq!(tokio::join!(write(), refuse).0.ok(), outcome);
    }
}
