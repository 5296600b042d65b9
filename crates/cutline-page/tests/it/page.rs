//! A response to read.

use cutline_core::record::{Document, Link};
use cutline_page::Source;
use http::{HeaderMap, HeaderValue};
use url::Url;

pub(crate) struct Page {
    pub(crate) url: Url,
    pub(crate) body: Vec<u8>,
    media_type: &'static str,
    headers: HeaderMap,
    tokens: Vec<String>,
}

impl Page {
    /// HTML at `https://a.example/a/b/c`, read by `shopbot`.
    pub(crate) fn new(body: impl AsRef<[u8]>) -> Self {
        Self {
            url: "https://a.example/a/b/c".parse().unwrap(),
            body: body.as_ref().to_vec(),
            media_type: "text/html",
            headers: HeaderMap::new(),
            tokens: vec!["shopbot".to_owned()],
        }
    }

    pub(crate) fn at(self, url: &str) -> Self {
        Self { url: url.parse().unwrap(), ..self }
    }

    pub(crate) fn of_type(self, media_type: &'static str) -> Self {
        Self { media_type, ..self }
    }

    pub(crate) fn read_by(self, token: &str) -> Self {
        Self { tokens: vec![token.to_owned()], ..self }
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.append(name, HeaderValue::from_str(value).unwrap());
        self
    }

    pub(crate) fn charset(self, label: &str) -> Self {
        self.header("content-type", &format!("text/html; charset={label}"))
    }

    pub(crate) fn source(&self) -> Source<'_> {
        self.cut(self.body.len())
    }

    pub(crate) fn cut(&self, at: usize) -> Source<'_> {
        Source::new(&self.url, &self.body[..at], Some(self.media_type), &self.headers, &self.tokens)
    }

    pub(crate) fn read(&self) -> Document {
        cutline_page::read(&self.source())
    }
}

pub(crate) fn read(html: impl AsRef<[u8]>) -> Document {
    Page::new(html).read()
}

/// The links' URLs, without the origin where that is the page's.
pub(crate) fn paths(links: &[Link]) -> Vec<&str> {
    links.iter().map(|link| link.url.trim_start_matches("https://a.example")).collect()
}
