//! Origins that are fetched from another origin or from a folder.

use std::fs;

use cutline_core::record::{Cause, Truncation};
use cutline_fetch::Mapping;
use cutline_testkit::Reply;
use tempfile::TempDir;

use super::*;

fn site(path: &str) -> Url {
    url(&format!("http://site.localhost{path}"))
}

fn folder() -> (TempDir, Fetcher) {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().join("site");
    fs::create_dir_all(root.join("docs")).unwrap();
    for name in [
        "index.html",
        "about.html",
        "404.html",
        "docs/index.html",
        "a b.css",
        "app.mjs",
        ".env",
        "../secret.txt",
    ] {
        fs::write(root.join(name), name).unwrap();
    }
    fs::write(root.join("big.html"), vec![b'a'; 3 << 20]).unwrap();
    fs::write(root.join("robots.txt"), "User-agent: *\nDisallow: /private").unwrap();
    std::os::unix::fs::symlink("../secret.txt", root.join("link.txt")).unwrap();
    let fetcher = fetcher(|options| options.mappings.push(Mapping::folder(site("/"), root)));
    (dir, fetcher)
}

#[tokio::test]
async fn a_folder_is_served_as_a_static_host_would() {
    let (_dir, fetcher) = folder();
    for (path, end, status, body, kind) in [
        ("/", "/", 200, "index.html", "html"),
        ("/about?x=1", "/about?x=1", 200, "about.html", "html"),
        ("/docs?x=1", "/docs/?x=1", 200, "docs/index.html", "html"),
        ("//docs", "/docs/", 200, "docs/index.html", "html"),
        ("/a%20b.css", "/a%20b.css", 200, "a b.css", "css"),
        ("/app.mjs", "/app.mjs", 200, "app.mjs", "javascript"),
        ("/missing", "/missing", 404, "404.html", "html"),
    ] {
        let response = fetcher.fetch(polite(site(path))).await.unwrap();
        assert_eq!(
            (response.url, response.status.as_u16(), response.body),
            (site(end), status, body.into())
        );
        assert!(response.record.content_type.unwrap().ends_with(kind), "{path}");
    }
    assert_eq!(fetcher.fetch(polite(site("/private"))).await.unwrap_err().cause, Cause::Robots);
    let big = fetcher.fetch(polite(site("/big"))).await.unwrap().record;
    assert_eq!(
        (big.header_bytes + big.body_bytes, big.truncated),
        (2 << 20, Some(Truncation::Length))
    );
}

#[tokio::test]
async fn nothing_hidden_or_outside_the_folder_is_served() {
    let (_dir, fetcher) = folder();
    for path in [
        "/../secret.txt",
        "/%2e%2e/secret.txt",
        "/..%2Fsecret.txt",
        "/docs%2F..%2F..%2Fsecret.txt",
        "/link.txt",
        "/.env",
        "/%00",
        "/%FF",
    ] {
        assert_eq!(fetcher.fetch(request(site(path))).await.unwrap().status, 404, "{path}");
    }
}

#[tokio::test]
async fn an_unchanged_file_is_a_304() {
    let (dir, fetcher) = folder();
    let record = fetcher.fetch(request(site("/"))).await.unwrap().record;
    let by_tag = with_header(request(site("/")), "if-none-match", &record.etag.unwrap());
    let by_date =
        with_header(request(site("/")), "if-modified-since", &record.last_modified.unwrap());
    assert_eq!(fetcher.fetch(by_tag.clone()).await.unwrap().status, 304);
    assert_eq!(fetcher.fetch(by_date).await.unwrap().status, 304);
    fs::write(dir.path().join("site/index.html"), "changed").unwrap();
    assert_eq!(fetcher.fetch(by_tag).await.unwrap().body, "changed");
}

#[tokio::test]
async fn a_mapped_origin_keeps_its_urls() {
    let staging = Origin::site([("/new", Reply::html("new"))]).await;
    staging.set("/old", Reply::redirect(301, staging.url("/new?a")));
    let from = url("https://shop.example");
    let fetcher =
        fetcher(|options| options.mappings.push(Mapping::origin(from.clone(), staging.url("/"))));
    let request =
        with(polite(from.join("/old").unwrap()), |request| request.reach = Reach::public());
    let response = fetcher.fetch(request).await.unwrap();
    assert_eq!(response.url.as_str(), "https://shop.example/new?a");
    assert_eq!(staging.paths(), ["/robots.txt", "/old", "/new?a"]);
    assert_eq!(fetcher.host_states()[0].host, "shop.example");
    assert_eq!(
        [&from, &url("http://shop.example")].map(|url| fetcher.connection_ceiling(url)),
        [32, 8]
    );
}
