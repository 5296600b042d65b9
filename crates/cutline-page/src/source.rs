//! What a reader is given.

use http::HeaderMap;
use url::Url;

use crate::html::Dialect;

const XHTML: &str = "application/xhtml+xml";

/// A response, and who is reading it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Source<'a> {
    /// Where it came from, after redirects.
    pub url: &'a Url,
    /// The body, with no content coding. It may be cut anywhere.
    pub body: &'a [u8],
    /// The media type, such as `text/html`.
    pub media_type: Option<&'a str>,
    /// The response's headers.
    pub headers: &'a HeaderMap,
    /// The client's names in robots directives.
    pub robots_tokens: &'a [String],
}

impl<'a> Source<'a> {
    /// A source with these parts.
    pub fn new(
        url: &'a Url,
        body: &'a [u8],
        media_type: Option<&'a str>,
        headers: &'a HeaderMap,
        robots_tokens: &'a [String],
    ) -> Self {
        Self { url, body, media_type, headers, robots_tokens }
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        Kind::of(self.media_type)
    }

    pub(crate) fn dialect(&self) -> Dialect {
        let xml = self.media_type.is_some_and(|given| essence(given).eq_ignore_ascii_case(XHTML));
        Dialect { scripting: false, xml }
    }
}

/// A kind of content that can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// HTML or XHTML.
    Html,
    /// Plain text, Markdown, CSV and the like.
    Text,
    /// PDF, which takes a [`PdfReader`](crate::PdfReader).
    Pdf,
}

impl Kind {
    /// The kind of content that has this media type. Case and parameters are ignored.
    pub fn of(media_type: Option<&str>) -> Option<Self> {
        const KINDS: [(&str, Kind); 9] = [
            ("text/html", Kind::Html),
            (XHTML, Kind::Html),
            ("text/plain", Kind::Text),
            ("text/markdown", Kind::Text),
            ("text/x-rst", Kind::Text),
            ("text/csv", Kind::Text),
            ("text/tab-separated-values", Kind::Text),
            ("application/pdf", Kind::Pdf),
            ("application/x-pdf", Kind::Pdf),
        ];
        let essence = essence(media_type?);
        KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(essence)).map(|&(_, kind)| kind)
    }
}

/// A media type without its parameters.
pub(crate) fn essence(media_type: &str) -> &str {
    media_type.split_once(';').map_or(media_type, |(essence, _)| essence).trim_ascii()
}
