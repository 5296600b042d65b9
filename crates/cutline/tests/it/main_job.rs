//! Fetch, cut, render, index and search.

use std::io::Read;

use cutline_testkit::{Origin, Reply};

use crate::harness::{Desk, EXAMPLE_SITE, Run};

#[tokio::test]
async fn the_example_site_shows_a_cut_a_script_and_a_pdf() {
    let desk = Desk::new();
    let summary = desk.ok(&["crawl", EXAMPLE_SITE]).await.stdout;
    assert!(
        summary.contains("Cut at the byte limit (1)\n  http://site.localhost/catalogue.html"),
        "{summary}"
    );
    assert_eq!(desk.hits("infusions").await, ["http://site.localhost/catalogue.html"]);
    assert_eq!(desk.hits("lapsang").await, ["http://site.localhost/stock.html"]);
    assert_eq!(desk.hits("\"steep sencha\"").await, ["http://site.localhost/brewing.pdf"]);
    assert_eq!(desk.hits("gyokuro").await, [""; 0]);

    assert_eq!(desk.ok(&["reindex"]).await.stdout, "Indexed 4 pages.\n");
    assert_eq!(desk.hits("oolong").await.len(), 3);
}

#[tokio::test]
async fn what_lies_past_the_cut_is_in_no_index_archive_or_log() {
    let padding = "<!-- padding -->".repeat(100);
    let page = format!(
        "<title>Shop</title><p>keptword <a href=/kept>a</a><script src=/app.js></script>{padding}
         <p>lostword <a href=/lost>b</a><script src=/lost.js></script>"
    );
    let script = "fetch('/data').then(r => r.text()).then(text => document.body.append(text))";
    let origin = Origin::site([
        ("/", Reply::html(page).gzip().chunks([40])),
        ("/kept", Reply::html("<p>Kept")),
        ("/lost", Reply::html("<p>Lost")),
        ("/app.js", Reply::script(script)),
        ("/data", Reply::text("fetchedword")),
    ])
    .await;
    let (desk, home) = (Desk::new(), origin.url("/").to_string());
    desk.ok(&["crawl", &home, "--limit", "1000"]).await;

    assert_eq!(desk.hits("keptword fetchedword").await, [&*home]);
    assert_eq!(desk.hits("lostword").await, [""; 0]);
    assert!(origin.paths().iter().all(|path| !path.contains("lost")), "{:?}", origin.paths());
    let fetch = &desk.export("pages").await[0]["fetch"];
    assert_eq!(
        fetch["header_bytes"].as_u64().unwrap() + fetch["body_bytes"].as_u64().unwrap(),
        1000
    );

    desk.ok(&["export", "warc", "--output", "all.warc.gz"]).await;
    let mut warc = String::new();
    let file = std::fs::File::open(desk.path("all.warc.gz")).unwrap();
    flate2::read::MultiGzDecoder::new(file).read_to_string(&mut warc).unwrap();
    assert!(warc.contains("WARC-Truncated: length") && warc.contains("fetchedword"));
    assert!(!warc.contains("lost"));
    let check = Run::of(desk.program("warcio").args(["check", "--verbose", "all.warc.gz"])).await;
    assert!(check.status == Some(0) && check.stdout.contains("digest pass"), "{check:?}");
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn with_no_browser_auto_goes_on_and_always_is_an_error() {
    let desk = Desk::new();
    desk.write("site/index.html", "<p>Home <a href=b.html>b</a><script></script>");
    desk.write("site/b.html", "<p>Other<script></script>");
    let without =
        async |args: &[&str]| Run::of(desk.command(args).env("PATH", desk.path("none"))).await;

    without(&["crawl", "site", "--render", "always"]).await.fails(2, "chromium-headless-shell");
    let auto = without(&["crawl", "site"]).await;
    assert_eq!(
        (auto.status, auto.stderr.matches("chromium-headless-shell").count()),
        (Some(0), 1),
        "{auto:?}"
    );
    for page in desk.export("pages").await {
        assert_eq!([&page["state"], &page["render"]["state"]], ["indexed", "no-browser"]);
    }

    desk.ok(&["crawl", "site"]).await;
    assert_eq!(desk.export("pages").await[0]["render"]["state"], "rendered");
}

#[tokio::test]
async fn a_list_from_a_spreadsheet_is_crawled() {
    let origin = Origin::start(|seen| Reply::html(format!("<p>Page {}", seen.path))).await;
    let desk = Desk::new();
    desk.write(
        "top.csv",
        format!(
            "\u{feff}Top pages;Clicks\r\n{};12\r\n;\r\n{};3\r\n",
            origin.url("/a"),
            origin.url("/b")
        ),
    );
    desk.ok(&["crawl", "@top.csv"]).await;
    assert_eq!(desk.hits("page").await.len(), 2);
    desk.run(&["crawl", "top.csv"]).await.fails(2, "@top.csv");
}
