//! From a response to a [`Document`].

mod directives;
mod link_header;
mod links;
mod media;
pub(crate) mod page;
mod refresh;
mod role;
mod signals;
mod text;

use cutline_core::record::Document;
use encoding_rs::{Encoding, UTF_8};
pub use media::media_links;
pub(crate) use role::Role;
pub(crate) use text::{Inside, Text, is_hidden};

use self::links::Reference;
use self::signals::Signals;
use crate::decoded::{Decoded, Grain};
use crate::html::{self, Dialect, Element, Visitor};
use crate::lines::{Gap, Lines};
use crate::resolver::Resolver;
use crate::{Kind, Source, encoding_of};

/// Reads HTML or plain text. Of any other type it gives only what the headers say.
pub fn read(source: &Source<'_>) -> Document {
    match source.kind() {
        Some(Kind::Html | Kind::Text) => read_in(source, encoding_of(source)),
        _ => read_headers(source),
    }
}

/// Reads only what a crawl needs to go on: robots directives, canonical, hreflang, refresh and
/// links. Each URL has one link, with no text: the first that may be followed, or else the first.
pub fn read_links(source: &Source<'_>) -> Document {
    if source.kind() != Some(Kind::Html) {
        return read_headers(source);
    }
    let decoded = Decoded::new(source.body, encoding_of(source), Grain::Tags);
    let new = || LinksOnly { signals: Signals::new(source), references: Vec::with_capacity(64) };
    let pass = html::skim(&decoded.text, source.dialect(), new);

    let mut document = Document::default();
    let mut resolver = pass.signals.resolver(&decoded);
    pass.signals.finish_page(&mut document, &decoded, &mut resolver);
    document.links = links::distinct(&pass.references, &decoded, &mut resolver);
    conclude(document, &decoded, &resolver)
}

/// Reads a DOM that a browser has serialised. It is UTF-8 HTML whatever it or the headers say, and
/// the content of `<noscript>` is passed over.
pub fn read_rendered(source: &Source<'_>) -> Document {
    let decoded = Decoded::new(source.body, UTF_8, Grain::Tags);
    page::read(source, &decoded, Dialect { scripting: true, ..source.dialect() })
}

/// Reads HTML or plain text in the encoding given.
pub(crate) fn read_in(source: &Source<'_>, encoding: &'static Encoding) -> Document {
    if source.kind() == Some(Kind::Html) {
        let decoded = Decoded::new(source.body, encoding, Grain::Tags);
        return page::read(source, &decoded, source.dialect());
    }
    let mut lines = Lines::with_capacity(source.body.len());
    lines.push(&encoding.decode_with_bom_removal(source.body).0, false, Gap::Line);
    let mut document = read_headers(source);
    document.text = lines.into_string();
    document.encoding = Some(encoding.name().to_owned());
    document
}

pub(crate) fn read_headers(source: &Source<'_>) -> Document {
    let mut document = Document::default();
    Signals::new(source).finish(&mut document);
    document
}

fn conclude(mut document: Document, decoded: &Decoded<'_>, resolver: &Resolver<'_>) -> Document {
    document.encoding = Some(decoded.encoding.name().to_owned());
    if resolver.budget.is_overdrawn() {
        let warning = "the page's URLs are too long in total; the later ones were left out";
        document.warnings.push(warning.to_owned());
    }
    document
}

struct LinksOnly<'a> {
    signals: Signals<'a>,
    references: Vec<Reference<'a>>,
}

impl<'a> Visitor<'a> for LinksOnly<'a> {
    #[inline]
    fn open(&mut self, element: &Element<'a, '_>) {
        self.signals.open(element);
        if let Some(reference) = Reference::of(element) {
            self.references.push(reference);
        }
    }
}
