//! What the rules cost: on one healthy page beside reading it, and on sites of growing size.

use std::hint::black_box;

use cutline_audit::{Repeats, Site};
use cutline_core::record::{Cause, Document, FetchRecord, Link, PageRecord, State};
use cutline_page::Source;

const LINKS: u64 = 20;

fn main() {
    let url = "https://shop.example/".parse().unwrap();
    let body = "<p>Rolled by hand and lightly roasted. <a href=/tea/oolong>Oolong</a>".repeat(480);
    let headers = http::HeaderMap::new();
    let source = Source::new(&url, body.as_bytes(), Some("text/html"), &headers, &[]);
    let mut record = page(0, 1);
    record.raw = Some(cutline_page::read(&source));
    let reading = micros(1000, |_| drop(black_box(cutline_page::read(&source))));
    let rules = micros(100_000, |_| drop(black_box(cutline_audit::page(black_box(&record)))));
    println!(
        "a healthy page of {} bytes: read in {reading:.1} µs, judged in {rules:.2} µs",
        body.len()
    );

    for pages in [100_000, 1_000_000] {
        let (mut site, mut repeats) = (Site::default(), Repeats::default());
        let making = micros(pages, |n| drop(black_box(page(n, pages))));
        let learning = micros(pages, |n| site.learn(&page(n, pages))) - making;
        let judging = micros(pages, |n| {
            let mut record = page(n, pages);
            record.findings = site.findings(&record);
            repeats.count(&record);
        }) - making;
        println!(
            "{pages} pages of {LINKS} links: each learnt in {learning:.1} µs, judged in {judging:.1} µs"
        );
    }
}

/// One page in a hundred is gone.
fn page(n: u64, pages: u64) -> PageRecord {
    let url = |n: u64| format!("https://shop.example/tea/{}", n % pages);
    let mut record = PageRecord::new(url(n), "cutline");
    let (mut fetch, mut document) = (FetchRecord::default(), Document::default());
    (fetch.status, fetch.limit, fetch.body_bytes) = (200, 2 << 20, 33_000);
    fetch.content_type = Some("text/html".to_owned());
    document.links = (1..=LINKS).map(|step| Link::new(url(n + step * 7919), 0)).collect();
    (record.state, record.referrer) = (State::Indexed, Some(url(0)));
    (record.fetch, record.raw) = (Some(fetch), Some(document));
    if n % 100 == 99 {
        record.conclude(Cause::ClientError, "the server answered 404 Not Found");
    }
    record
}

fn micros(times: u64, work: impl FnMut(u64)) -> f64 {
    let started = cpu_time::ThreadTime::now();
    (0..times).for_each(work);
    started.elapsed().as_secs_f64() * 1e6 / times as f64
}
