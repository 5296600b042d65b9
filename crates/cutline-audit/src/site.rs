//! What the rules know of other pages than the one at hand.

use cutline_core::record::{Cause, Document, Finding, PageRecord, Role, State};
use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The most redirects that are traced from one URL.
const MAX_HOPS: usize = 20;

/// A crawl's URLs, each as a hash and a few flags. Only those that lead elsewhere or cannot be
/// indexed keep any text.
///
/// [`learn`](Self::learn) every record, then ask for the [`findings`](Self::findings) of each.
#[derive(Debug, Default)]
pub struct Site {
    marks: HashMap<u64, Marks>,
    fates: HashMap<u64, Fate>,
    /// Pairs of a page and one that it names as another language's version.
    alternates: HashSet<u64>,
    /// Whether pages were left unread that might link to any other.
    pub(crate) is_partial: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Marks {
    /// Another page links to it, or names it as a version of itself.
    pub(crate) is_linked: bool,
    pub(crate) is_linked_past_a_cut: bool,
    pub(crate) is_redirected_to: bool,
    pub(crate) is_in_sitemap: bool,
    /// It was read whole.
    is_read: bool,
    has_sitemap_alternates: bool,
}

/// Why a URL is not in the index.
#[derive(Debug)]
pub(crate) struct Fate {
    pub(crate) cause: Cause,
    pub(crate) status: Option<u16>,
    /// The next hop of a redirect, or else the reason.
    detail: Box<str>,
}

/// Where a URL's redirects lead.
pub(crate) struct Trace<'a> {
    /// The URLs after the first.
    pub(crate) hops: Vec<&'a str>,
    pub(crate) is_loop: bool,
    /// What is wrong at the end, if anything.
    pub(crate) fate: Option<&'a Fate>,
}

impl Site {
    /// Notes what a record says of itself and of other URLs.
    pub fn learn(&mut self, record: &PageRecord) {
        let (seed, url) = (seed(record), &*record.url);
        self.is_partial |= record.state == State::Queued
            || matches!(record.cause, Some(Cause::Excluded | Cause::MaxDepth | Cause::Trap));
        if let Some(fate) = Fate::of(record) {
            if record.state == State::Redirected {
                self.mark(seed, &fate.detail).is_redirected_to = true;
            }
            self.fates.insert(key(seed, url), fate);
        }
        if record.role == Role::Sitemap {
            for link in record.documents().flat_map(|sitemap| &sitemap.links) {
                let marks = self.mark(seed, &link.url);
                marks.is_in_sitemap |= link.rel.is_empty();
                marks.has_sitemap_alternates |= !link.rel.is_empty();
            }
            return;
        }
        for document in record.documents() {
            self.mark(seed, url).is_read = !record.is_cut();
            for to in references(document).filter(|to| *to != url) {
                self.mark(seed, to).is_linked = true;
            }
            let pairs = document.hreflang.iter().map(|other| key(key(seed, url), &other.url));
            self.alternates.extend(pairs);
        }
        for link in record.lost.iter().flat_map(|lost| &lost.links).filter(|link| link.url != url) {
            self.mark(seed, &link.url).is_linked_past_a_cut = true;
        }
    }

    /// What a record shows on its own and among the others, the gravest first.
    pub fn findings(&self, record: &PageRecord) -> Vec<Finding> {
        crate::rule::run(record, Some(self))
    }

    pub(crate) fn marks(&self, record: &PageRecord) -> Marks {
        self.marks.get(&key(seed(record), &record.url)).copied().unwrap_or_default()
    }

    /// Follows `url` as the client of `record` met it.
    pub(crate) fn trace(&self, record: &PageRecord, url: &str) -> Trace<'_> {
        let fate_of = |url: &str| self.fates.get(&key(seed(record), url));
        let mut trace = Trace { hops: Vec::new(), is_loop: false, fate: fate_of(url) };
        while let Some(fate) = trace.fate.take_if(|fate| fate.cause.state() == State::Redirected) {
            let next = &*fate.detail;
            trace.is_loop = next == url || trace.hops.contains(&next);
            trace.hops.push(next);
            if !trace.is_loop && trace.hops.len() < MAX_HOPS {
                trace.fate = fate_of(next);
            }
        }
        trace
    }

    /// Whether `url` is known not to name `record` as one of its languages.
    pub(crate) fn lacks_return_link(&self, record: &PageRecord, url: &str) -> bool {
        let other = key(seed(record), url);
        self.marks.get(&other).is_some_and(|marks| marks.is_read && !marks.has_sitemap_alternates)
            && !self.alternates.contains(&key(other, &record.url))
    }

    fn mark(&mut self, seed: u64, url: &str) -> &mut Marks {
        self.marks.entry(key(seed, url)).or_default()
    }
}

impl Fate {
    fn of(record: &PageRecord) -> Option<Self> {
        let fetch = record.fetch.as_ref();
        let detail = match record.state {
            State::Skipped | State::Duplicate => return None,
            State::Redirected => {
                let first = fetch.and_then(|fetch| fetch.redirects.first());
                first
                    .filter(|hop| hop.url == record.url)
                    .map_or(&record.final_url, |hop| &hop.location)
            }
            _ => record.reason.as_ref()?,
        };
        let status = fetch.map(|fetch| fetch.status);
        Some(Self { cause: record.cause?, status, detail: detail.as_str().into() })
    }

    pub(crate) fn reason(&self) -> &str {
        &self.detail
    }

    pub(crate) fn is_endless(&self) -> bool {
        matches!(self.cause, Cause::RedirectLoop | Cause::TooManyRedirects)
    }

    /// Whether there is no page to be had. One that came and cannot be read is not broken.
    pub(crate) fn is_broken(&self) -> bool {
        matches!(self.cause.state(), State::Gone | State::Failed)
            && !matches!(self.cause, Cause::Soft404 | Cause::Unreadable)
    }
}

impl Trace<'_> {
    /// Why its first URL cannot stand for a page in the index, if it cannot.
    pub(crate) fn objection(&self) -> Option<String> {
        match (self.fate.filter(|fate| fate.cause != Cause::Unreadable), self.hops.last()) {
            (Some(fate), _) => Some(fate.reason().to_owned()),
            (None, last) => last.map(|last| format!("it redirects to {last}")),
        }
    }
}

fn references(document: &Document) -> impl Iterator<Item = &str> {
    let links = document.links.iter().map(|link| &link.url);
    let versions = document.hreflang.iter().map(|other| &other.url).chain(&document.canonical);
    links.chain(versions).map(String::as_str)
}

fn seed(record: &PageRecord) -> u64 {
    xxh3_64(record.client.as_bytes())
}

fn key(seed: u64, url: &str) -> u64 {
    xxh3_64_with_seed(url.as_bytes(), seed)
}
