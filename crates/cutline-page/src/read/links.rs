//! Links: which elements make them, and where they lead.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use cutline_core::record::Link;
use foldhash::{HashMap, HashMapExt};

use crate::decoded::Decoded;
use crate::html::{Element, Name, unescape};
use crate::resolver::Resolver;

/// A link's further `rel` words are passed over.
const MAX_REL_WORDS: usize = 16;

/// A link as the page writes it.
pub(super) struct Reference<'a> {
    /// Without its fragment.
    href: Cow<'a, str>,
    rel: &'a str,
    position: usize,
    pub(super) text: String,
}

impl<'a> Reference<'a> {
    /// The link that `element` makes, if it makes one.
    #[inline(always)]
    pub(super) fn of(element: &Element<'a, '_>) -> Option<Self> {
        use Name::{A, Area, Frame, Iframe, Link};
        matches!(element.name, A | Area | Frame | Iframe | Link)
            .then(|| Self::of_linking(element))?
    }

    fn of_linking(element: &Element<'a, '_>) -> Option<Self> {
        let rel = || element.raw("rel").unwrap_or_default();
        let (href, rel) = match element.name {
            Name::A if element.foreign => {
                (element.raw("href").or(element.raw("xlink:href"))?, rel())
            }
            _ if element.foreign => return None,
            Name::A | Name::Area => (element.raw("href")?, rel()),
            Name::Frame | Name::Iframe if !element.has("srcdoc") => {
                (element.raw("src").filter(|src| !src.trim_ascii().is_empty())?, "frame")
            }
            Name::Link if ["next", "prev", "previous"].iter().any(|w| element.lists("rel", w)) => {
                (element.raw("href")?, rel())
            }
            _ => return None,
        };
        Some(Self::new(without_fragment(href), rel, element.span.start))
    }

    pub(super) fn new(href: Cow<'a, str>, rel: &'a str, position: usize) -> Self {
        Self { href, rel, position, text: String::new() }
    }

    fn link(&self, url: String, text: String, decoded: &Decoded<'_>) -> Link {
        let mut link = Link::new(url, decoded.offset(self.position));
        link.text = text;
        if !self.rel.is_empty() {
            link.rel = crate::html::words(&unescape(self.rel))
                .take(MAX_REL_WORDS)
                .map(str::to_ascii_lowercase)
                .collect();
        }
        link
    }
}

/// An `href` as written, unescaped and without the content of its fragment.
#[inline]
fn without_fragment(href: &str) -> Cow<'_, str> {
    // The URL parser trims space from the end of a reference, but not from before a `#`.
    let cut = |href: &str, at: usize| at + usize::from(href[..at].ends_with(|c| c <= ' '));
    match memchr::memchr3(b'#', b'&', 0, href.as_bytes()) {
        None => Cow::Borrowed(href),
        Some(at) if href.as_bytes()[at] == b'#' => Cow::Borrowed(&href[..cut(href, at)]),
        Some(_) => {
            let mut href = unescape(href).into_owned();
            href.truncate(href.find('#').map_or(href.len(), |at| cut(&href, at)));
            Cow::Owned(href)
        }
    }
}

/// A link for each reference that leads to an HTTP or HTTPS URL.
pub(super) fn every(
    references: &mut [Reference<'_>],
    decoded: &Decoded<'_>,
    resolver: &mut Resolver<'_>,
) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::with_capacity(references.len());
    let mut first_with_href: HashMap<&str, Option<usize>> =
        HashMap::with_capacity(references.len());
    for reference in references {
        let text = std::mem::take(&mut reference.text);
        let reference = &*reference;
        let url = match first_with_href.entry(&reference.href) {
            Entry::Occupied(first) => first.get().and_then(|first| {
                let url = &links[first].url;
                resolver.budget.spend(url.len()).map(|()| url.clone())
            }),
            Entry::Vacant(first) => {
                let url = resolver.resolve(&reference.href);
                first.insert(url.is_some().then_some(links.len()));
                url
            }
        };
        links.extend(url.map(|url| reference.link(url, text, decoded)));
    }
    links
}

/// A link for each URL: the first that may be followed, or else the first.
pub(super) fn distinct(
    references: &[Reference<'_>],
    decoded: &Decoded<'_>,
    resolver: &mut Resolver<'_>,
) -> Vec<Link> {
    let mut seen = foldhash::HashSet::with_capacity_and_hasher(references.len(), <_>::default());
    let mut links: Vec<Link> = references
        .iter()
        .filter(|reference| seen.insert((&*reference.href, reference.rel)))
        .filter_map(|r| Some(r.link(resolver.resolve(&r.href)?, String::new(), decoded)))
        .collect();

    let mut chosen: HashMap<&str, usize> = HashMap::with_capacity(links.len());
    let mut keep = vec![false; links.len()];
    for (index, link) in links.iter().enumerate() {
        let best = chosen.entry(&link.url).or_insert(index);
        if links[*best].nofollow() && !link.nofollow() {
            keep[std::mem::replace(best, index)] = false;
        }
        keep[*best] = true;
    }
    let mut keep = keep.into_iter();
    links.retain(|_| keep.next() == Some(true));
    links
}
