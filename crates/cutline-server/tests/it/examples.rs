//! The programs in `examples/api`.

use std::process::Stdio;

use cutline_testkit::{Origin, Reply};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::{
    harness::Running,
    search_console::{TWO, heavy},
};

fn example(program: &str, script: &str, service: &Running) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/api"))
        .args([script, &service.url("")])
        .envs([("API_KEY", service.key("shop")), ("no_proxy", "*")])
        .kill_on_drop(true);
    command
}

/// What an example prints when `shop` runs it. `SITE` stands for the origin of a small site.
async fn output(program: &str, script: &str, args: &[&str]) -> String {
    let home = Reply::html("<title>Shop</title><h1>Green tea</h1><a href=/heavy>More</a>");
    let site = Origin::site([("/", home), ("/heavy", heavy())]).await;
    let (service, origin) =
        (Running::with(TWO).await, site.url("/").origin().ascii_serialization());
    let args = args.iter().map(|arg| arg.replace("SITE", &origin));
    let output = example(program, script, &service).args(args).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().replace(&origin, "SITE")
}

#[tokio::test]
async fn curl_fetches_crawls_and_searches() {
    let output = output("sh", "tour.sh", &["SITE/", "green tea"]).await;
    assert!(output.contains("# Green tea"), "{output}");
    assert!(output.ends_with("\nfinished: 2 fetched, 1 cut\nSITE/\n"), "{output}");
}

#[tokio::test]
async fn python_crawls_and_lists() {
    let output = output("python3", "tour.py", &["SITE/"]).await;
    assert_eq!(output, "indexed SITE/\nindexed SITE/heavy\n");
}

#[tokio::test]
async fn googles_own_client_inspects_a_url() {
    let output = output("python3", "search_console.py", &["SITE/", "SITE/heavy"]).await;
    assert_eq!(output, "PASS: URL can be indexed\nCut at 4000 bytes\n");
}

#[tokio::test]
async fn the_search_box_shows_hits_as_text() {
    let home = Reply::html("<title>&lt;b>Shop</title><p>Green tea");
    let (site, service) = (Origin::site([("/", home)]).await, Running::with(TWO).await);
    service.caller("shop").crawl(json!({"url": site.url("/")})).await;
    let mut backend = example("python3", "search_box.py", &service);
    let mut backend = backend.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut printed = BufReader::new(backend.stdout.take().unwrap()).lines();
    let address = printed.next_line().await.unwrap().unwrap();
    let browser = reqwest::Client::builder().no_proxy().build().unwrap();
    let page = browser.get(format!("{address}?q=tea")).send().await.unwrap().text().await.unwrap();
    assert!(page.ends_with(">&lt;b&gt;Shop</a><br>Green tea"), "{page}");
}
