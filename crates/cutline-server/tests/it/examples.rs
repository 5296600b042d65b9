//! The programs in `examples/api`.

use cutline_testkit::{Origin, Reply};
use tokio::process::Command;

use crate::{
    harness::Running,
    search_console::{TWO, heavy},
};

/// What an example prints when `shop` runs it. `SITE` stands for the origin of a small site.
async fn output(program: &str, script: &str, args: &[&str]) -> String {
    let home = Reply::html("<title>Shop</title><h1>Green tea</h1><a href=/heavy>More</a>");
    let site = Origin::site([("/", home), ("/heavy", heavy())]).await;
    let (service, origin) =
        (Running::with(TWO).await, site.url("/").origin().ascii_serialization());
    let output = Command::new(program)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/api"))
        .args([script, &service.url("")])
        .args(args.iter().map(|arg| arg.replace("SITE", &origin)))
        .envs([("API_KEY", service.key("shop")), ("no_proxy", "*")])
        .output();
    let output = output.await.unwrap();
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
