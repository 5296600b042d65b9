//! A host's ceilings. These check only that nothing comes too soon, so load cannot fail them.

use std::time::Instant;

use cutline_fetch::Response;
use http::{StatusCode, header::RETRY_AFTER};

use super::*;

/// A site of so many pages, once all have been crawled with these flags.
async fn crawled(pages: usize, flags: [&str; 2]) -> Origin {
    let origin = Origin::start(|_| Reply::html("").delay(Duration::from_millis(50))).await;
    let desk = Desk::capped(MEMORY);
    let urls = (0..pages).map(|n| origin.url(&format!("/{n}")).to_string());
    desk.write("urls.txt", Vec::from_iter(urls).join("\n"));
    let args = [&["crawl", "@urls.txt", "--links-only"][..], &flags].concat();
    let summary = tokio::time::timeout(TIME, desk.json(&args)).await.unwrap();
    assert_eq!(summary["run"]["fetched"], pages);
    origin
}

#[tokio::test]
async fn requests_at_once() {
    for pages in [2, 3, 20] {
        let peak = crawled(pages, ["--max-connections", "2"]).await.peak_in_flight();
        assert!(peak <= 2, "{pages}: {peak}");
    }
}

#[tokio::test]
async fn requests_a_second() {
    for pages in [10, 11, 100] {
        let started = Instant::now();
        crawled(pages, ["--max-rate", "10"]).await;
        assert!(started.elapsed() >= Duration::from_millis(90) * pages as u32, "{pages}");
    }
}

#[test]
fn retry_after() {
    let url = "http://site.localhost/".parse().unwrap();
    let mut refusal = Response::new(url, StatusCode::TOO_MANY_REQUESTS);
    for (asked, kept) in [(3599, 3599), (3601, 3600), (36_000, 3600)] {
        refusal.headers.insert(RETRY_AFTER, asked.into());
        assert_eq!(refusal.retry_after(), Some(Duration::from_secs(kept)));
    }
}
