//! Builds the report of a made-up shop of 100,000 pages: `cargo bench -p cutline-report`.
//!
//! `tests/browser/measure.js` then times the file in a browser.

use std::{fs, io, path::Path, time::Duration};

use cutline_core::{
    ByteSize,
    record::{Cause, Document, FetchRecord, PageRecord, State},
};
use cutline_report::Report;

const PAGES: u64 = 100_000;
const WORDS: [&str; 8] =
    ["green", "roasted", "spring", "oolong", "pearl", "smoked", "wild", "aged"];

/// One page in 50 is gone, and one in 10 is slow.
fn page(number: u64) -> PageRecord {
    let random = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let words = [20, 30, 40, 50].map(|shift| WORDS[(random >> shift) as usize % WORDS.len()]);
    let url = format!("https://shop.example/teas/{}-{:x}", words.join("-"), random >> 24);
    let mut fetch = FetchRecord::default();
    (fetch.status, fetch.limit, fetch.header_bytes) = (200, 2 << 20, 300);
    fetch.body_bytes = 5000 + (random >> 8) % 200_000;
    fetch.response_ms = (random >> 12) % 400 + if number % 10 == 3 { 5000 } else { 20 };
    let mut document = Document::default();
    document.title = Some(format!("{} tea, lot {number} | The tea shop", words.join(" ")));

    let mut page = PageRecord::new(url, "googlebot");
    page.state = State::Indexed;
    if number.is_multiple_of(50) {
        fetch.status = 404;
        page.conclude(Cause::ClientError, "the server answered 404 Not Found");
        page.referrer = Some("https://shop.example/teas/".to_owned());
    }
    (page.fetch, page.raw) = (Some(fetch), Some(document));
    page.findings = cutline_audit::page(&page);
    page
}

fn main() -> io::Result<()> {
    let pages: Vec<_> = (0..PAGES).map(page).collect();
    let start = cpu_time::ProcessTime::now();
    let (mut report, mut html) = (Report::new(), Vec::new());
    pages.iter().for_each(|page| report.add_page(page));
    report.write(&mut html, |_, _| io::Result::Ok(None))?;
    let spent: Duration = start.elapsed();

    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("report.html");
    fs::write(&path, &html)?;
    let size = ByteSize(html.len() as u64);
    println!("{PAGES} pages: {spent:.2?} of CPU, {size} in {}", path.display());
    Ok(())
}
