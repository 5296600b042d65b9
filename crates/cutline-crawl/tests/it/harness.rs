//! A store in a temporary folder, and short ways to crawl into it and to look at it.

use std::{sync::Arc, time::Duration};

use cutline_crawl::{
    Crawl, CrawlOptions, Platform, PlatformOptions, Summary,
    core::{Client, Clients, record::PageRecord},
    store::{Store, StoreError, index::Query},
};
use cutline_testkit::{Origin, Reply};
use tempfile::TempDir;
use url::{Position, Url};

pub(crate) struct Bench {
    pub(crate) dir: TempDir,
    pub(crate) platform: PlatformOptions,
    pub(crate) options: CrawlOptions,
}

impl Bench {
    pub(crate) fn new() -> Self {
        Self {
            dir: TempDir::new().unwrap(),
            platform: PlatformOptions::default(),
            options: CrawlOptions::default(),
        }
    }

    /// A store that holds a crawl of `origin` with the default options.
    pub(crate) async fn of(origin: &Origin) -> Self {
        let bench = Self::new();
        bench.crawl([origin.url("/")]).await;
        bench
    }

    pub(crate) fn prepare(&self, targets: impl IntoIterator<Item = Url>) -> (Platform, Crawl) {
        let platform = Platform::new(self.platform.clone()).unwrap();
        let crawl = platform.crawl(targets, self.options.clone()).unwrap();
        (platform, crawl)
    }

    pub(crate) async fn crawl(&self, targets: impl IntoIterator<Item = Url>) -> Summary {
        let (platform, crawl) = self.prepare(targets);
        let summary = crawl.run(self.dir.path()).await.unwrap();
        platform.shutdown().await;
        summary
    }

    /// Every record, each checked to have its reason and its referrer.
    pub(crate) fn pages(&self) -> Vec<PageRecord> {
        let mut pages = Vec::new();
        let keep = |page: PageRecord| {
            let needs_reason = !["queued", "fetched", "indexed"].contains(&page.state.into());
            assert_eq!(
                (page.reason.is_some(), page.cause.is_some()),
                (needs_reason, needs_reason),
                "{page:?}"
            );
            assert!(page.referrer.is_some() || page.depth == 0, "{page:?}");
            pages.push(page);
            Ok::<_, StoreError>(())
        };
        Store::open(&self.dir).unwrap().for_each_page(keep).unwrap();
        pages
    }

    pub(crate) fn page(&self, path: &str) -> PageRecord {
        self.pages().into_iter().find(|page| path_of(&page.url) == path).expect(path)
    }

    /// `PATH CAUSE`, or else `PATH STATE`, for every URL met.
    pub(crate) fn outcomes(&self) -> Vec<String> {
        let outcome = |page: &PageRecord| {
            page.cause.map_or(page.state.to_string(), |cause| cause.to_string())
        };
        let mut all: Vec<_> = self
            .pages()
            .iter()
            .map(|page| format!("{} {}", path_of(&page.url), outcome(page)))
            .collect();
        all.sort();
        all
    }

    /// The paths that a search finds, sorted.
    pub(crate) fn hits(&self, query: &str) -> Vec<String> {
        let found = Store::open(&self.dir).unwrap().search(&Query::new(query)).unwrap();
        let mut paths: Vec<_> = found.hits.iter().map(|hit| path_of(&hit.url)).collect();
        paths.sort();
        paths
    }
}

pub(crate) fn path_of(url: &str) -> String {
    Url::parse(url).unwrap()[Position::BeforePath..].to_owned()
}

pub(crate) fn client(name: &str) -> Arc<Client> {
    Clients::built_in().get(name).unwrap()
}

/// A page that says `text` and links to each of `links`.
pub(crate) fn page(text: &str, links: &[&str]) -> Reply {
    Reply::html(
        links
            .iter()
            .fold(format!("<p>{text}</p>"), |html, link| html + &format!("<a href='{link}'></a>")),
    )
}

/// How many times an origin was asked for `path`.
pub(crate) fn asked(origin: &Origin, path: &str) -> usize {
    origin.paths().iter().filter(|asked| *asked == path).count()
}

/// Waits for something that must come to pass.
pub(crate) async fn until(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(90), wait).await.expect("it never came to pass");
}
