//! What each command prints, and how it exits.

use cutline_testkit::{Origin, Reply};
use serde_json::json;

use crate::harness::Desk;

#[tokio::test]
async fn fetch_prints_the_kept_bytes_or_their_record() {
    let origin = Origin::site([
        ("/big", Reply::text("x".repeat(5000))),
        ("/old", Reply::redirect(301, "/big")),
    ])
    .await;
    let (desk, old) = (Desk::new(), origin.url("/old").to_string());
    let record = desk.json(&["fetch", &old, "--limit", "1KB"]).await;
    assert_eq!([&record["url"], &record["final_url"]], [&*old, origin.url("/big").as_str()]);
    assert_eq!([&record["fetch"]["truncated"], &record["raw"]], [&json!("length"), &json!(null)]);

    let body = desk.ok(&["fetch", &old, "--limit", "1KB"]).await;
    assert_eq!(body.bytes.len() as u64, 1000 - record["fetch"]["header_bytes"].as_u64().unwrap());
    assert!(body.stderr.contains("cut at the limit of 1,000 bytes"), "{}", body.stderr);
}

#[tokio::test]
async fn an_error_status_is_an_answer_and_no_answer_is_not() {
    let origin =
        Origin::site([("/robots.txt", Reply::text("User-agent: *\nDisallow: /private"))]).await;
    let desk = Desk::new();
    for command in ["fetch", "inspect", "crawl"] {
        desk.ok(&[command, origin.url("/missing").as_str()]).await;
        desk.run(&[command, origin.url("/private").as_str()]).await.fails(3, "Disallow: /private");
    }
    // Bound but not listening, so the port is ours and refuses.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/", closed.local_addr().unwrap());
    desk.run(&["crawl", &url, "--give-up-after", "1s"])
        .await
        .fails(3, "no target could be fetched");
}

#[tokio::test]
async fn robots_names_the_deciding_line() {
    let file = "User-agent: *\nDisallow: /a\n\nUser-agent: googlebot\nAllow: /a\n";
    let origin = Origin::site([("/robots.txt", Reply::text(file))]).await;
    let desk = Desk::new();
    desk.write("robots.txt", file);
    assert_eq!(
        desk.json(&["robots", "robots.txt", "https://shop.example/a", "/b"]).await,
        json!([
            {"url": "https://shop.example/a", "allowed": false, "rule": "Disallow: /a", "line": 2},
            {"url": "/b", "allowed": true, "rule": null, "line": null},
        ])
    );
    let by_token = desk
        .json(&["robots", "robots.txt", "/a", "--token", "other", "--token", "Googlebot"])
        .await;
    let by_client =
        desk.json(&["robots", origin.url("/a").as_str(), "--client", "googlebot-news"]).await;
    assert_eq!([&by_token[0]["line"], &by_client[0]["line"]], [5, 5]);
}

#[tokio::test]
async fn a_pages_text_stays_text() {
    let desk = Desk::new();
    desk.write(
        "site/index.html",
        "<title>=cmd|'/c calc'!A0 \x1b[2J</title><p>word \x1b]0;x\x07 <a href=/>@sum(1)</a>",
    );
    desk.ok(&["crawl", "site"]).await;
    let pages = desk.ok(&["export", "pages", "--format", "csv"]).await.stdout;
    assert!(pages.contains(",'=cmd|"), "{pages}");
    assert!(desk.ok(&["export", "links", "--format", "csv"]).await.stdout.contains(",'@sum(1),"));
    for shown in [
        pages,
        desk.ok(&["search", "word"]).await.stdout,
        desk.ok(&["inspect", "site"]).await.stdout,
    ] {
        assert!(!shown.contains(['\x1b', '\x07']), "{shown:?}");
    }
}

#[tokio::test]
async fn each_client_has_its_own_records_and_hits() {
    let origin = Origin::start(|seen| {
        Reply::html(if seen.header("user-agent").unwrap().contains("Googlebot") {
            "<p>cloaked"
        } else {
            "<p>honest"
        })
    })
    .await;
    let desk = Desk::new();
    desk.ok(&["crawl", origin.url("/").as_str(), "--client", "cutline", "--client", "googlebot"])
        .await;
    assert_eq!([desk.hits("honest").await.len(), desk.hits("cloaked").await.len()], [1, 0]);
    assert_eq!(desk.json(&["search", "cloaked", "--client", "googlebot"]).await["total"], 1);
    assert_eq!(
        desk.json(&["export", "pages", "--client", "googlebot"]).await[0]["raw"]["text"],
        "cloaked"
    );
    assert_eq!(desk.export("changes").await.len(), 2);
    assert_eq!(desk.export("hosts").await[0]["host"], "127.0.0.1");
}

#[tokio::test]
async fn inspect_saves_the_rendered_page_and_its_picture() {
    let desk = Desk::new();
    desk.write("page.html", "<p>Raw<script>document.write('Ren' + 'dered')</script>");
    desk.ok(&["inspect", "page.html", "--screenshot", "page.png", "--html", "dom.html"]).await;
    assert!(std::fs::read(desk.path("page.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(std::fs::read_to_string(desk.path("dom.html")).unwrap().contains("Rendered"));
}

#[tokio::test]
async fn bash_completes_flags_and_each_command_has_a_man_page() {
    let desk = Desk::new();
    desk.write("completions", desk.ok(&["completions", "bash"]).await.stdout);
    let tab = "source completions; COMP_WORDS=(cutline crawl --max-p); COMP_CWORD=2
               _cutline cutline --max-p crawl; echo ${COMPREPLY[@]}";
    let completed = crate::harness::Run::of(desk.program("bash").args(["-c", tab])).await;
    assert_eq!(completed.stdout, "--max-pages\n", "{completed:?}");

    desk.ok(&["man", "man1"]).await;
    let page = |name| std::fs::read_to_string(desk.path(name)).unwrap();
    assert!(page("man1/cutline.1").contains(r"cutline\-crawl(1)"));
    assert!(page("man1/cutline-crawl.1").contains(r"\-\-max\-pages"));
    desk.run(&["man", "completions/man1"]).await.fails(3, "cannot write to completions/man1");
}
