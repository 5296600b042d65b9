//! Crawls a site into a temporary store as Googlebot would, and searches it.
//!
//! ```sh
//! cargo run -p cutline-crawl --example crawl_and_search -- examples/site oolong
//! ```

use std::error::Error;

use cutline_crawl::{
    CrawlOptions, Platform, PlatformOptions, Target,
    core::Clients,
    store::{Store, index::Query},
};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [target, query] = &args[..] else {
        return Err("give a URL or a folder, and a query".into());
    };
    let target = Target::parse(target)?;

    let mut platform = PlatformOptions::default();
    platform.fetch.mappings.extend(target.mapping());
    let platform = Platform::new(platform)?;

    let mut options = CrawlOptions::default();
    options.clients = vec![Clients::built_in().get("googlebot")?];
    options.max_pages = Some(100);
    let crawl = platform.crawl(target.urls, options)?.on_page(|page| {
        println!("{:<8} {}{}", page.state, page.url, if page.is_cut() { " (cut)" } else { "" });
    });

    let store = tempfile::tempdir()?;
    crawl.run(store.path()).await?;
    platform.shutdown().await;

    for hit in Store::open(&store)?.search(&Query::new(query))?.hits {
        println!("\n{}\n{}", hit.url, hit.snippet);
    }
    Ok(())
}
