//! Which crawl has a site.
//!
//! A client has one queue for each origin, so its crawls of one site run one after the other, in
//! the order of acceptance. A crawl keeps its sites while it is paused.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use cutline_core::urls;
use parking_lot::Mutex;
use tokio::sync::Notify;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A hash of a client and an origin, whatever its scheme and with or without `www.`.
type Site = u64;

#[derive(Clone, Default)]
pub(super) struct Turns(Arc<Lines>);

#[derive(Default)]
struct Lines {
    /// The ids of the crawls that want each site. The first has it.
    by_site: Mutex<HashMap<Site, VecDeque<Arc<str>>>>,
    moved: Notify,
}

/// A crawl's place in the line for each of its sites, until the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Place(Arc<Standing>);

struct Standing {
    turns: Turns,
    crawl: Arc<str>,
    sites: Mutex<HashSet<Site>>,
}

impl Turns {
    pub(super) fn join(&self, crawl: &str, clients: &[String], targets: &[Url]) -> Place {
        let of_client = |client| targets.iter().map(move |url| site(client, urls::origin(url)));
        let sites: HashSet<_> = clients.iter().map(String::as_str).flat_map(of_client).collect();
        let (crawl, mut lines) = (Arc::<str>::from(crawl), self.0.by_site.lock());
        for site in &sites {
            lines
                .entry(*site)
                .or_insert_with(|| VecDeque::with_capacity(1))
                .push_back(Arc::clone(&crawl));
        }
        Place(Arc::new(Standing { turns: self.clone(), crawl, sites: Mutex::new(sites) }))
    }

    /// Ends when a crawl leaves, counting from this call.
    pub(super) fn moved(&self) -> impl Future<Output = ()> {
        self.0.moved.notified()
    }
}

impl Place {
    /// Whether an earlier crawl has one of its sites.
    pub(super) fn must_wait(&self) -> bool {
        let Standing { turns, crawl, sites } = &*self.0;
        let lines = turns.0.by_site.lock();
        sites.lock().iter().any(|site| lines[site].front() != Some(crawl))
    }

    /// Takes a site that the crawl was led to, and says whether it has it now.
    pub(crate) fn claim(&self, client: &str, origin: &str) -> bool {
        let Standing { turns, crawl, sites } = &*self.0;
        let (site, mut lines) = (site(client, origin), turns.0.by_site.lock());
        let line = lines.entry(site).or_insert_with(|| {
            sites.lock().insert(site);
            [Arc::clone(crawl)].into()
        });
        line.front() == Some(crawl)
    }
}

impl Drop for Standing {
    fn drop(&mut self) {
        let mut lines = self.turns.0.by_site.lock();
        for site in self.sites.get_mut().iter() {
            let line = lines.get_mut(site).expect("it stands in this line");
            line.retain(|crawl| *crawl != self.crawl);
            if line.is_empty() {
                lines.remove(site);
            }
        }
        self.turns.0.moved.notify_waiters();
    }
}

fn site(client: &str, origin: &str) -> Site {
    let authority = origin.split_once("://").map_or(origin, |(_, authority)| authority);
    let authority = authority.strip_prefix("www.").unwrap_or(authority);
    xxh3_64_with_seed(authority.as_bytes(), xxh3_64(client.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_goes_to_one_crawl_of_each_client_in_order() {
        let turns = Turns::default();
        let join = |id, client: &str, url: &str| {
            turns.join(id, &[client.to_owned()], &[url.parse().unwrap()])
        };
        let first = join("1", "shop", "http://a.example/");
        let second = join("2", "shop", "https://www.a.example/x");
        let others =
            [join("3", "news", "http://a.example/"), join("4", "shop", "http://a.example:81/")];
        assert!(second.must_wait() && !first.must_wait());
        assert!(others.iter().all(|place| !place.must_wait()));

        assert!(
            first.claim("shop", "https://cdn.example")
                && !others[1].claim("shop", "https://cdn.example")
        );
        drop(first);
        assert!(!second.must_wait() && others[1].claim("shop", "https://cdn.example"));
    }
}
