//! Runs the checks in `tests/browser` on files opened in a real browser.

use std::{fs, path::Path, process::Command};

use cutline_core::record::{Cause, PageRecord};
use cutline_fetch::{FetchOptions, Fetcher};
use cutline_render::{RenderOptions, Renderer};

use crate::records::{MARKUP, PNG, cut, healthy, inspection, report};

fn check(script: &str, html: &str, args: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser");
    assert!(folder.join("node_modules").is_dir(), "run `npm ci` in {}", folder.display());
    let fetcher = Fetcher::new(FetchOptions::default()).unwrap();
    let renderer = Renderer::new(RenderOptions::default(), fetcher).unwrap();
    let file = tempfile::Builder::new().suffix(".html").tempfile().unwrap();
    fs::write(&file, html).unwrap();

    let mut node = Command::new("node");
    node.arg(script).arg(renderer.browser()).arg(file.path()).args(args).current_dir(folder);
    let output = node.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// 60 healthy pages that grow with their number, one that is blocked, and one that is cut.
fn shop() -> Vec<PageRecord> {
    let mut blocked = PageRecord::new("https://shop.example/private", "googlebot");
    blocked.conclude(Cause::Robots, "robots.txt says Disallow: /private");
    let healthy = (1..=60).map(|n| healthy(&format!("/tea/{n:02}"), n * 10));
    healthy.chain([blocked, cut("https://shop.example/heavy", "Gyokuro")]).collect()
}

/// Pages whose every word is markup, at addresses that are script, markup or very long.
fn unruly() -> Vec<PageRecord> {
    let urls = [
        "javascript:alert(1)".to_owned(),
        format!("https://shop.example/{MARKUP}"),
        format!("https://shop.example/{}", "long".repeat(600)),
    ];
    let mut pages = Vec::from_iter(urls.iter().map(|url| cut(url, MARKUP)));
    pages[1].client = MARKUP.to_owned();
    pages[2].findings[0].message = "wide".repeat(200);
    pages
}

#[tokio::test]
async fn the_table_sorts_filters_and_pages_by_keyboard() {
    check("table.js", &report(&shop(), Some(PNG)), &[]);
}

#[tokio::test]
async fn the_report_is_accessible_and_keeps_text_as_text() {
    check("sound.js", &report(&[shop(), unruly()].concat(), Some(PNG)), &[MARKUP]);
}

#[tokio::test]
async fn the_inspection_is_accessible_and_keeps_text_as_text() {
    check("sound.js", &inspection(&unruly()), &[MARKUP]);
}

#[tokio::test]
async fn a_report_of_nothing_still_works() {
    check("sound.js", &report(&[], None), &["No URL matches."]);
}
