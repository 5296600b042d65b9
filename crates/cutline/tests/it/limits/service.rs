//! Requests to the service.

use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::*;
use crate::serve::Served;

/// Whether the service takes a request. If not, it must refuse it with `status`.
async fn takes(service: &Served, line: &str, body: Value, status: u16) -> bool {
    let (answer, body) = service.call(line, body).await;
    assert!(answer < 300 || answer == status, "{body}");
    answer < 300
}

#[tokio::test]
async fn requests() {
    let (desk, site) = (Desk::capped(2 * MEMORY), Origin::start(|_| Reply::status(404)).await);
    let (service, url) = (Served::start(&desk, &[]).await, site.url("/").to_string());
    type Case = (&'static str, usize, u16, fn(&str, usize) -> Value);
    let cases: [Case; 6] = [
        (
            "fetch",
            8192,
            422,
            |url, bytes| json!({"url": url.to_owned() + &"a".repeat(bytes - url.len())}),
        ),
        ("batches", 100, 413, |url, count| json!({"urls": vec![url; count]})),
        ("crawls", 100, 413, |url, count| json!({"url": url, "exclude": vec!["/a"; count]})),
        ("crawls", 2048, 413, |url, bytes| json!({"url": url, "exclude": ["/".repeat(bytes)]})),
        (
            "crawls",
            256,
            422,
            |url, bytes| json!({"url": url, "webhook": {"url": url, "secret": "a".repeat(bytes)}}),
        ),
        ("crawls", 250_000, 413, |url, count| json!({"urls": vec![url; count]})),
    ];
    for (route, limit, status, body) in cases {
        let line = format!("POST /v1/{route}");
        holds(route, limit, async |size| takes(&service, &line, body(&url, size), status).await)
            .await;
    }
    for (path, limit) in
        [("pages?limit", 1000), ("search?q=tea&cursor", 10_000), ("usage?days", 366)]
    {
        holds(path, limit, async |size| {
            takes(&service, &format!("GET /v1/{path}={size}"), json!({}), 422).await
        })
        .await;
    }
}

#[tokio::test]
async fn open_crawls_of_a_client() {
    let site = Origin::start(|_| Reply::hang()).await;
    holds("crawls", 100, async |count| {
        let desk = Desk::capped(2 * MEMORY);
        let (service, mut are_all_taken) = (Served::start(&desk, &["--timeout", "1h"]).await, true);
        for _ in 0..count {
            are_all_taken &=
                takes(&service, "POST /v1/crawls", json!({"url": site.url("/")}), 429).await;
        }
        are_all_taken
    })
    .await;
}

#[tokio::test]
async fn fetches_at_once() {
    for setting in ["max_fetches = 4", "clients.cutline.quota.fetches_at_once = 4"] {
        holds(setting, 4, async |count| {
            let (desk, site) = (Desk::capped(2 * MEMORY), Origin::start(|_| Reply::hang()).await);
            desk.write("cutline.toml", setting);
            let service = Served::start(&desk, &["--timeout", "1h"]).await;
            let url = |n| format!("http://host-{n}.localhost:{}/", site.addr().port());
            let call = |n| service.call("POST /v1/fetch", json!({"url": url(n)}));
            let (mut calls, mut refused) = (FuturesUnordered::from_iter((0..count).map(call)), 0);
            // Each is either refused, or waits for its own host's robots.txt.
            while refused + site.log().len() < count {
                let answer = tokio::time::timeout(Duration::from_millis(25), calls.next()).await;
                if let Ok(Some((status, body))) = answer {
                    assert_eq!(status, 429, "{body}");
                    refused += 1;
                }
            }
            assert_eq!(site.log().len(), 4);
            refused == 0
        })
        .await;
    }
}

#[tokio::test]
async fn pages_a_day() {
    let site = Origin::start(|_| Reply::status(404)).await;
    holds("pages", 5, async |count| {
        let desk = Desk::capped(2 * MEMORY);
        desk.write("cutline.toml", "clients.cutline.quota.pages_per_day = 5");
        let service = Served::start(&desk, &[]).await;
        takes(&service, "POST /v1/batches", json!({"urls": vec![site.url("/"); count]}), 429).await
    })
    .await;
}

#[tokio::test]
async fn bytes_of_a_request() {
    let (desk, site) = (Desk::capped(2 * MEMORY), Origin::start(|_| Reply::status(404)).await);
    let service = Served::start(&desk, &[]).await;
    let json = json!({"url": site.url("/")}).to_string();
    let status = async |route: &str, padding: usize, bytes: usize| {
        let (padding, body) = ("a".repeat(padding), json.clone() + &" ".repeat(bytes - json.len()));
        let head = format!("POST {route} HTTP/1.0\r\nA: {padding}\r\nContent-Length: {bytes}");
        let (mut answer, mut request) =
            TcpStream::connect(&service.address).await.unwrap().into_split();
        // The service may hang up on what it has refused.
        let _sending = tokio::spawn(async move {
            let _ = request.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await;
            request
        });
        let mut start = [0; 12];
        answer.read_exact(&mut start).await.unwrap();
        String::from_utf8_lossy(&start[9..]).into_owned()
    };
    for (route, limit) in [("/v1/fetch", MIB), ("/v1/crawls", 32 * MIB), ("/crawls", MIB)] {
        holds(route, limit, async |bytes| status(route, 0, bytes).await != "413").await;
    }
    holds_within("head", 64 * KIB, KIB, async |bytes| {
        status("/v1/fetch", bytes, 100).await != "431"
    })
    .await;
}
