//! Records to report on.

use std::io;

use cutline_core::{pace::HostSample, record::PageRecord};
use cutline_report::Report;
use serde_json::{Value, json};

/// Text that would run, load something or end its element if it were ever taken for markup.
pub(crate) const MARKUP: &str = r#"</script></title>"'><img id=leak src=x onerror=alert(1)><!--"#;

/// A PNG of one pixel.
pub(crate) const PNG: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89\
    \0\0\0\rIDATx\xdacd\xf8\xcfP\x0f\0\x03\x86\x01\x80Z4}k\0\0\0\0IEND\xaeB`\x82";

pub(crate) fn record(json: Value) -> PageRecord {
    serde_json::from_value(json).unwrap()
}

/// An indexed page under a limit of 1,000 bytes, with a head of 100.
pub(crate) fn healthy(path: &str, body_bytes: u64) -> PageRecord {
    record(json!({
        "url": format!("https://shop.example{path}"), "client": "googlebot", "state": "indexed",
        "fetch": {"status": 200, "content_type": "text/html", "limit": 1000, "header_bytes": 100,
                  "body_bytes": body_bytes, "response_ms": 30},
        "raw": {"title": format!("Title of {path}")},
    }))
}

/// A response of 2,000 bytes, cut in the middle. `text` is everything that its site chose.
pub(crate) fn cut(url: &str, text: &str) -> PageRecord {
    let links = json!([{"url": url, "text": text, "offset": 1500}]);
    let document = json!({"title": text, "description": text, "canonical": url, "robots": [text], "text": text});
    record(json!({
        "url": url, "final_url": url, "client": "googlebot", "state": "indexed",
        "fetch": {"status": 200, "content_type": "text/html", "limit": 1000, "header_bytes": 100,
                  "body_bytes": 900, "truncated": "length", "response_ms": 70,
                  "redirects": [{"url": url, "status": 301, "location": url}]},
        "raw": document,
        "rendered": {"title": "Rendered", "text": text, "links": links},
        "render": {"console": [{"text": text, "url": url, "line": 1}]},
        "resources": [{"url": url, "kind": "script", "state": "failed", "reason": text}],
        "lost": {"body_bytes": 1000, "text": text, "links": links,
                 "elements": [{"kind": "canonical", "offset": 1400, "end": 1450, "value": text}]},
        "lost_rendered": {"title": text, "text": text, "links": links},
        "layout": {
            "main_text": 1700,
            "elements": [{"kind": "title", "offset": 20, "end": 40, "value": text},
                         {"kind": "canonical", "offset": 1400, "end": 1450, "value": text}],
            "regions": [{"kind": "markup", "offset": 0, "end": 100},
                        {"kind": "hydration", "offset": 100, "end": 900, "label": text},
                        {"kind": "hydration", "offset": 900, "end": 1400, "label": text},
                        {"kind": "text", "offset": 1400, "end": 1900, "mix": {"markup": 125, "text": 375}}],
        },
        "findings": [{"code": "cut-text", "severity": "error", "message": text, "fix": text, "offset": 900}],
    }))
}

pub(crate) fn report(pages: &[PageRecord], png: Option<&[u8]>) -> String {
    let mut report = Report::new();
    pages.iter().for_each(|page| report.add_page(page));
    let mut sample = HostSample::default();
    (sample.host, sample.period_ms, sample.requests) = ("shop.example".to_owned(), 5000, 20);
    report.add_sample(&sample);
    let mut html = Vec::new();
    report.write(&mut html, |_, _| io::Result::Ok(png.map(Vec::from))).unwrap();
    String::from_utf8(html).unwrap()
}

pub(crate) fn inspection(pages: &[PageRecord]) -> String {
    let mut html = Vec::new();
    let pages: Vec<_> = pages.iter().map(|page| (page, Some(PNG))).collect();
    cutline_report::inspection(&mut html, &pages).unwrap();
    String::from_utf8(html).unwrap()
}

#[track_caller]
pub(crate) fn assert_has(html: &str, parts: &[&str]) {
    let body = html.split_once("<body>").unwrap().1;
    for part in parts {
        assert!(body.contains(part), "no {part:?} in {body}");
    }
}
