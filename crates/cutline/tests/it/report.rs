//! `cutline report`.

use std::fs;

use cutline_testkit::{Origin, Reply};

use crate::harness::{Desk, EXAMPLE_SITE};

#[tokio::test]
async fn it_shows_what_the_example_site_loses() {
    let desk = Desk::new();
    desk.ok(&["crawl", EXAMPLE_SITE, "--audit"]).await;
    desk.ok(&["report"]).await;
    let html = fs::read_to_string(desk.path("cutline-report.html")).unwrap();
    for part in [
        "1 page has errors, and 1 is cut at the byte limit",
        "Cut at 2 MiB",
        "script#__APP_STATE__",
        "Shaded for three weeks before picking",
        "data:image/png",
    ] {
        assert!(html.contains(part), "{part}");
    }
    assert_eq!(desk.ok(&["report", "--output", "-"]).await.stdout, html);
    desk.run(&["report", "--output", "no/such/folder.html"]).await.fails(3, "cannot write");
}

#[tokio::test]
async fn it_covers_only_the_chosen_client() {
    let desk = Desk::new();
    let origin = Origin::site([("/", Reply::html("<title>Tea</title><p>Green tea"))]).await;
    desk.ok(&["crawl", origin.url("/").as_str(), "--client", "cutline", "--client", "googlebot"])
        .await;
    let both = desk.ok(&["report", "-o", "-"]).await.stdout;
    assert!(both.contains("<b>cutline, googlebot</b>") && both.contains("Pace at"));
    let one = desk.ok(&["report", "-o", "-", "--client", "googlebot"]).await.stdout;
    assert!(one.contains("<b>googlebot</b>"));
}

#[tokio::test]
async fn a_missing_store_leaves_an_earlier_report_alone() {
    let desk = Desk::new();
    desk.write("cutline-report.html", "earlier");
    desk.run(&["report"]).await.fails(3, "cutline-store");
    assert_eq!(fs::read_to_string(desk.path("cutline-report.html")).unwrap(), "earlier");
}
