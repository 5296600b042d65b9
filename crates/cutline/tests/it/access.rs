//! Reaching sites that are not simply public.

use std::io::Read;

use cutline_testkit::{Origin, Protocols, Reply};

use crate::harness::Desk;

#[tokio::test]
async fn credentials_reach_their_origin_and_its_renders_and_nothing_else() {
    let other = Origin::site([("/lib.js", Reply::script(""))]).await;
    let page = format!(
        "<p>Members<script src=/app.js></script><script src={}></script>",
        other.url("/lib.js")
    );
    let origin = Origin::site([("/", Reply::html(page)), ("/app.js", Reply::script(""))]).await;
    let desk = Desk::new();
    let target = format!("http://me:s3cret@{}/", origin.addr());
    let crawl = desk
        .ok(&["crawl", &target, "-v", "--header", "X-Key: s3cret", "--cookie", "id=s3cret"])
        .await;

    assert!(
        origin.paths().contains(&"/app.js".to_owned())
            && other.paths().contains(&"/lib.js".to_owned())
    );
    let names = ["authorization", "x-key", "cookie"];
    for seen in origin.log() {
        assert_eq!(
            names.map(|name| seen.header(name)),
            ["Basic bWU6czNjcmV0", "s3cret", "id=s3cret"].map(Some)
        );
    }
    assert!(other.log().iter().all(|seen| names.iter().all(|name| seen.header(name).is_none())));

    let mut output = crawl.stdout + &crawl.stderr + &desk.ok(&["export", "pages"]).await.stdout;
    let warc = desk.ok(&["export", "warc"]).await.bytes;
    flate2::read::MultiGzDecoder::new(&*warc).read_to_string(&mut output).unwrap();
    assert!(!output.contains("s3cret") && !output.contains("bWU6czNjcmV0"));

    let (one, two) = (origin.url("/").to_string(), other.url("/").to_string());
    desk.run(&["crawl", &one, &two, "--user", "me:s3cret"]).await.fails(2, "several origins");
}

#[tokio::test]
async fn a_mapped_site_keeps_its_own_urls() {
    let origin = Origin::site([
        ("/", Reply::html("<a href=https://bücher.example/b>B</a>")),
        ("/b", Reply::html("<p>Found")),
    ])
    .await;
    let desk = Desk::new();
    desk.ok(&[
        "crawl",
        "bücher.example",
        "--map",
        &format!("https://bücher.example={}", origin.url("/")),
    ])
    .await;
    assert_eq!(desk.hits("found").await, ["https://xn--bcher-kva.example/b"]);
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_given() {
    let origin =
        Origin::builder().tls(Protocols::Both).site([("/", Reply::html("<p>Secure"))]).await;
    let (desk, url) = (Desk::new(), origin.url("/").to_string());
    desk.write("ca.pem", origin.ca_pem());
    desk.run(&["fetch", &url]).await.fails(3, "certificate");
    assert_eq!(
        desk.json(&["fetch", &url, "--ca-cert", "ca.pem"]).await["fetch"]["protocol"],
        "HTTP/2"
    );
}
