//! What a response tells a crawler to do, in its headers and in elements that mean the same.

use std::borrow::Cow;

use cutline_core::record::{Alternate, Document, Refresh};
use cutline_core::urls;
use http::header::{HeaderName, LINK, REFRESH};

use super::directives::Directives;
use super::role::{NOT_CANONICAL, Role};
use super::{link_header, refresh};
use crate::Source;
use crate::decoded::Decoded;
use crate::html::Element;
use crate::resolver::Resolver;

static X_ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");

/// References are kept as written until the end, since a `<base>` binds those before it too.
pub(super) struct Signals<'a> {
    source: Source<'a>,
    directives: Directives<'a>,
    base: Option<Cow<'a, str>>,
    /// The content of the first valid meta refresh.
    refresh: Option<Cow<'a, str>>,
    canonicals: Vec<Cow<'a, str>>,
    /// Language, reference and position.
    alternates: Vec<(Cow<'a, str>, Cow<'a, str>, usize)>,
}

impl<'a> Signals<'a> {
    pub(super) fn new(source: &Source<'a>) -> Self {
        let mut directives = Directives::new(source.robots_tokens);
        header_lines(source, &X_ROBOTS_TAG).for_each(|line| directives.add_header(&line));
        let (canonicals, alternates) = Default::default();
        Self { source: *source, directives, base: None, refresh: None, canonicals, alternates }
    }

    /// Notes what `element` says, and gives its role.
    #[inline]
    pub(super) fn open(&mut self, element: &Element<'a, '_>) -> Option<Role> {
        let role = Role::of(element, self.source.robots_tokens)?;
        self.note(role, element);
        Some(role)
    }

    fn note(&mut self, role: Role, element: &Element<'a, '_>) {
        let get = |name| element.get(name).unwrap_or_default();
        match role {
            Role::Robots => self.directives.add_meta(&get("content")),
            Role::Base if self.base.is_none() => self.base = element.get("href"),
            Role::Refresh if self.refresh.is_none() => {
                self.refresh = element.get("content").filter(|c| refresh::parse(c).is_some());
            }
            Role::Canonical => self.canonicals.push(get("href")),
            Role::Hreflang => {
                self.alternates.push((get("hreflang"), get("href"), element.span.start));
            }
            _ => {}
        }
    }

    /// The resolver for the page's references, once all its elements have been seen.
    pub(super) fn resolver(&self, decoded: &Decoded<'_>) -> Resolver<'a> {
        Resolver::new(self.source.url, self.base.as_deref(), decoded.encoding, decoded.text.len())
    }

    /// Fills in what the elements said, and then what the headers say.
    pub(super) fn finish_page(
        self,
        document: &mut Document,
        decoded: &Decoded<'_>,
        resolver: &mut Resolver<'_>,
    ) {
        for url in self.canonicals.iter().filter_map(|reference| resolver.resolve(reference)) {
            add_canonical(document, url);
        }
        document.hreflang.extend(self.alternates.iter().filter_map(
            |(language, href, position)| {
                let (url, offset) = (resolver.resolve(href)?, decoded.offset(*position));
                Some(Alternate::new(language.trim_ascii().to_owned(), url, Some(offset)))
            },
        ));
        if let Some((seconds, Some(reference))) = self.refresh.as_deref().and_then(refresh::parse) {
            document.refresh = resolver.resolve(reference).map(|url| Refresh::new(seconds, url));
        }
        self.finish(document);
    }

    /// Fills in what the headers say.
    pub(super) fn finish(self, document: &mut Document) {
        let source = &self.source;
        let resolve = |reference: &str| urls::resolve(source.url, reference).map(String::from);
        for line in header_lines(source, &LINK) {
            // With an anchor, a link is about some other resource.
            for link in link_header::parse(&line).filter(|link| link.get("anchor").is_none()) {
                if let Some(language) = link.get("hreflang").filter(|_| link.is("alternate")) {
                    let alternate = |url| Alternate::new(language.to_owned(), url, None);
                    document.hreflang.extend(resolve(link.target).map(alternate));
                } else if link.is("canonical")
                    && NOT_CANONICAL.iter().all(|name| link.get(name).is_none())
                    && let Some(url) = resolve(link.target)
                {
                    add_canonical(document, url);
                }
            }
        }
        // A browser acts on the header before it has seen any element.
        if let Some(line) = header_lines(source, &REFRESH).next()
            && let Some((seconds, reference)) = refresh::parse(&line)
        {
            document.refresh = reference.and_then(resolve).map(|url| Refresh::new(seconds, url));
        }
        document.refresh.take_if(|refresh| resolve("").as_ref() == Some(&refresh.url));
        self.directives.finish(document);
    }
}

fn header_lines<'a>(
    source: &Source<'a>,
    name: &HeaderName,
) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    source.headers.get_all(name).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()))
}

fn add_canonical(document: &mut Document, url: String) {
    const CONFLICT: &str = "the page names more than one canonical URL; the first is used";
    match &document.canonical {
        None => document.canonical = Some(url),
        Some(first) if *first == url || document.warnings.iter().any(|w| w == CONFLICT) => {}
        Some(_) => document.warnings.push(CONFLICT.to_owned()),
    }
}
