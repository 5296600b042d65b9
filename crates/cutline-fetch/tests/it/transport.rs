//! Connections, TLS and retries.

use std::{
    net::Ipv6Addr,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use cutline_core::record::Cause;
use cutline_testkit::{Ending, Protocols, Reply};
use http::{Method, Version};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpSocket},
};

use super::*;

#[tokio::test]
async fn a_connection_is_kept_for_the_next_request() {
    for (protocols, protocol) in [(Protocols::Http1, "HTTP/1.1"), (Protocols::Both, "HTTP/2")] {
        let origin = Origin::builder().tls(protocols).start(|_| Reply::html("a").gzip()).await;
        let fetcher = trusting(&origin, |_| {});
        for _ in 0..3 {
            let response = fetcher.fetch(request(origin.url("/"))).await.unwrap();
            assert_eq!(
                (&*response.record.protocol, response.address),
                (protocol, Some(origin.addr().ip()))
            );
        }
        assert_eq!(origin.connections(), 1);
    }
}

#[tokio::test]
async fn a_stale_connection_is_replaced_unless_the_request_is_a_post() {
    // Answers one request on each connection, and closes it on seeing the next.
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = url(&format!("http://{}/", listener.local_addr().unwrap()));
    tokio::spawn(async move {
        loop {
            let mut lines = BufReader::new(listener.accept().await.unwrap().0).lines();
            while !lines.next_line().await.unwrap().unwrap().is_empty() {}
            lines
                .get_mut()
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
                .await
                .unwrap();
            lines.next_line().await.unwrap();
        }
    });
    let fetcher = fetcher(|_| {});
    for _ in 0..3 {
        assert_eq!(fetcher.fetch(request(address.clone())).await.unwrap().status, 200);
    }
    let post = with(request(address), |request| request.method = Method::POST);
    assert_eq!(fetcher.fetch(post).await.unwrap_err().cause, Cause::Disconnect);
}

#[tokio::test]
async fn a_421_moves_the_origin_to_http_1_1() {
    let reply = |seen: &cutline_testkit::Seen| {
        Reply::status(if seen.version == Version::HTTP_2 { 421 } else { 200 })
    };
    let origin = Origin::builder().tls(Protocols::Both).start(reply).await;
    let fetcher = trusting(&origin, |_| {});
    for _ in 0..2 {
        assert_eq!(fetcher.fetch(request(origin.url("/"))).await.unwrap().status, 200);
    }
    let versions: Vec<_> = origin.log().iter().map(|seen| seen.version).collect();
    assert_eq!(versions, [Version::HTTP_2, Version::HTTP_11, Version::HTTP_11]);

    let post = with(request(origin.url("/")), |request| request.method = Method::POST);
    assert_eq!(trusting(&origin, |_| {}).fetch(post).await.unwrap().status, 421);
}

#[tokio::test]
async fn an_unreachable_host_is_reported_as_itself_and_not_as_its_robots_txt() {
    let untrusted = Origin::builder().tls(Protocols::Both).start(|_| Reply::html("")).await;
    let failure = fetcher(|_| {}).fetch(polite(untrusted.url("/"))).await.unwrap_err();
    assert_eq!((failure.cause, failure.passing), (Cause::Tls, false));
    assert!(failure.message.contains("--ca-cert"), "{failure}");

    // Bound, so that the port is ours, and not listening.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = url(&format!("http://{}/", closed.local_addr().unwrap()));
    let failure = fetcher(|_| {}).fetch(polite(address)).await.unwrap_err();
    assert_eq!((failure.cause, failure.passing), (Cause::Connect, true));
}

#[tokio::test]
async fn an_international_name_falls_back_to_its_ipv6_address() {
    let origin = Origin::builder().ip(Ipv6Addr::LOCALHOST.into()).start(|_| Reply::html("")).await;
    let port = origin.addr().port();
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], port).into()).unwrap();
    let response = get(url(&format!("http://bücher.localhost:{port}/"))).await.unwrap();
    assert_eq!(response.address, Some(origin.addr().ip()));
    assert_eq!(origin.log()[0].header("host"), Some(&*format!("xn--bcher-kva.localhost:{port}")));
    assert_eq!(get(origin.url("/")).await.unwrap().status, 200);
}

#[tokio::test]
async fn only_a_get_is_retried() {
    for (method, status, attempts) in [(Method::GET, 200, 3), (Method::POST, 503, 1)] {
        let count = AtomicU32::new(0);
        let reply = move |_: &_| {
            Reply::status(if count.fetch_add(1, Ordering::Relaxed) < 2 { 503 } else { 200 })
        };
        let origin = Origin::start(reply).await;
        let request = with(request(origin.url("/")), |request| {
            request.method = method;
            request.retry_for = Duration::from_secs(60);
        });
        assert_eq!(fetcher(|_| {}).fetch(request).await.unwrap().status, status);
        assert_eq!(origin.log().len(), attempts);
    }
}

#[tokio::test]
async fn a_cancelled_fetch_closes_its_connection_and_frees_its_slot() {
    let origin = Origin::site([("/hang", Reply::hang()), ("/", Reply::html(""))]).await;
    let fetcher = fetcher(|options| options.max_connections = Some(1));
    tokio::select! {
        _ = futures_util::future::join_all([0; 3].map(|_| fetcher.fetch(request(origin.url("/hang"))))) => panic!("it hangs"),
        _ = origin.requested("/hang") => {}
    }
    assert_eq!(origin.ended("/hang").await.ending, Some(Ending::ClosedByClient));
    let fetch = tokio::spawn(async move { fetcher.fetch(request(origin.url("/"))).await });
    assert_eq!(fetch.await.unwrap().unwrap().status, 200);
}

#[test]
fn bad_options_are_named() {
    type Edit = fn(&mut FetchOptions);
    let cases: [(Edit, &str); 5] = [
        (|options| options.max_rate = Some(f64::NAN), "max-rate must be"),
        (|options| options.max_connections = Some(0), "max-connections must be"),
        (|options| options.timeout = Duration::MAX, "timeout must be"),
        (|options| options.ca_certs.push("Cargo.toml".into()), "holds no certificate"),
        (|options| options.proxy = Some(url("socks5://me:secret@proxy.example")), "proxy must be"),
    ];
    for (edit, hint) in cases {
        let mut options = FetchOptions::default();
        edit(&mut options);
        let message = Fetcher::new(options).unwrap_err().to_string();
        assert!(message.contains(hint) && !message.contains("secret"), "{message}");
    }
}
