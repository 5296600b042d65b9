//! Crawls the URL given as the only argument, and keeps nothing.

use spider::tokio;
use spider::website::Website;

#[tokio::main]
async fn main() {
    let url = std::env::args().nth(1).expect("a URL to crawl");
    let mut site = Website::new(&url);
    // The benchmark's certificate is its own, and spider has no setting for another authority.
    site.with_respect_robots_txt(true).with_danger_accept_invalid_certs(true);
    site.crawl_raw().await;
}
