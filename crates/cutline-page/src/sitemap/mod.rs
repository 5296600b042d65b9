//! Sitemaps: XML, sitemap indexes, RSS, Atom and plain lists of URLs, gzipped or not.
//!
//! The format is told by the content alone, never by a media type or a file name.

mod xml;

use std::borrow::Cow;
use std::io::Read;

use cutline_core::record::Alternate;
use cutline_core::urls;
use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use url::Url;

use crate::budget::Budget;

/// The most that is read of a sitemap, after decompression: the protocol's "50 MB".
pub const MAX_BYTES: u64 = 50 * 1024 * 1024;
/// The most pages and sitemaps that are taken from one file.
pub const MAX_URLS: usize = 50_000;
/// How much [`sniff`] reads.
const SNIFF_BYTES: u64 = 8 * 1024;
/// How much of a faulty value a warning quotes.
const QUOTED_BYTES: usize = 80;

/// What a sitemap lists, in its own order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sitemap {
    /// The pages.
    pub pages: Vec<Entry>,
    /// The sitemaps, if it is an index.
    pub sitemaps: Vec<Url>,
    /// Faults that were worked around, and limits that were reached.
    pub warnings: Vec<String>,
}

/// A page in a sitemap.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its URL, in normal form.
    pub url: Url,
    /// When it last changed.
    pub last_modified: Option<Timestamp>,
    /// Its versions in other languages.
    pub alternates: Vec<Alternate>,
}

/// Why a file is not a sitemap.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SitemapError {
    /// It holds nothing but white space.
    #[error("the sitemap is empty")]
    Empty,
    /// It is an HTML page.
    #[error("this is an HTML page, not a sitemap")]
    Html,
    /// It is XML of another kind, with the root element named.
    #[error("this is not a sitemap or a feed: its root element is {0:?}")]
    OtherXml(String),
    /// It starts as gzip, but nothing can be decompressed.
    #[error("the sitemap's gzip data is damaged: {0}")]
    Gzip(String),
    /// It is neither XML nor a list of URLs.
    #[error(
        "this is not a sitemap: it is not XML, and no line is a URL starting with http:// or https://"
    )]
    Unrecognized,
}

/// Reads the sitemap that was fetched from `url`. What comes before a fault is kept, except for
/// the stretch that was being decompressed when gzip data turned out to be corrupt.
///
/// ```
/// let url = "https://shop.example/sitemap.xml".parse()?;
/// let xml = b"<urlset><url><loc>https://shop.example/a</loc></url></urlset>";
/// let sitemap = cutline_page::sitemap::parse(&url, xml)?;
/// assert_eq!(sitemap.pages[0].url.path(), "/a");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn parse(url: &Url, body: &[u8]) -> Result<Sitemap, SitemapError> {
    let (bytes, fault) = unpack(body, MAX_BYTES + 1);
    let mut listing = Listing::new(url, bytes.len());
    let is_too_long = bytes.len() as u64 > MAX_BYTES;
    let is_cut = is_too_long || fault.is_some();
    match fault {
        Some(fault) if bytes.is_empty() => return Err(SitemapError::Gzip(fault.to_string())),
        Some(fault) => listing.warn(format!("the gzip data is damaged: {fault}")),
        None if is_too_long => listing.warn(format!("only the first {MAX_BYTES} bytes were read")),
        None => {}
    }
    let text = decode(&bytes[..bytes.len().min(MAX_BYTES as usize)]);
    match skip_blanks(&text).chars().next() {
        None => return Err(SitemapError::Empty),
        Some('<') => xml::read(&text, &mut listing)?,
        // The last line of a cut file may be half a URL.
        Some(_) if is_cut => read_lines(&text[..text.rfind('\n').unwrap_or(0)], &mut listing)?,
        Some(_) => read_lines(&text, &mut listing)?,
    }
    Ok(listing.finish())
}

/// Whether `body` starts as an XML sitemap, a sitemap index or a feed, gzipped or not.
pub fn sniff(body: &[u8]) -> bool {
    xml::has_known_root(&decode(&unpack(body, SNIFF_BYTES).0))
}

/// Up to `limit` bytes of the file, and what stopped its decompression early.
fn unpack(body: &[u8], limit: u64) -> (Cow<'_, [u8]>, Option<std::io::Error>) {
    if !body.starts_with(&[0x1F, 0x8B]) {
        return (Cow::Borrowed(&body[..body.len().min(limit as usize)]), None);
    }
    let mut bytes = Vec::new();
    let fault = MultiGzDecoder::new(body).take(limit).read_to_end(&mut bytes).err();
    (Cow::Owned(bytes), fault)
}

/// Sitemaps are UTF-8, but a byte order mark or an XML declaration that says otherwise is believed.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let declared = crate::encoding::in_xml_declaration(bytes.trim_ascii_start());
    declared.map_or(UTF_8, Encoding::output_encoding).decode(bytes).0
}

/// Files that were joined, as templates are, keep their byte-order marks.
fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

fn read_lines(text: &str, listing: &mut Listing<'_>) -> Result<(), SitemapError> {
    let lines = text.split(['\n', '\r']).map(|line| skip_blanks(line).trim_end());
    for line in lines.filter(|line| !line.is_empty()) {
        // A row of a table is not a URL, though the URL parser would make one of it.
        let url = Some(line).filter(|line| !line.contains('\t')).and_then(absolute);
        match url {
            _ if listing.is_full() => break,
            Some(_) if listing.is_garbled(line) => {}
            Some(url) => listing.add_page(url, None, Vec::new()),
            None => listing.bad_urls.note(line),
        }
    }
    let has_urls = !listing.sitemap.pages.is_empty() || listing.garbled_urls.count > 0;
    if has_urls { Ok(()) } else { Err(SitemapError::Unrecognized) }
}

fn absolute(text: &str) -> Option<Url> {
    urls::normalize(Url::parse(text).ok()?)
}

/// Faults of one kind, which make one warning.
#[derive(Default)]
struct Tally {
    count: usize,
    first: String,
}

impl Tally {
    fn note(&mut self, value: &str) {
        if self.count == 0 {
            self.first = value[..value.floor_char_boundary(QUOTED_BYTES)].to_owned();
        }
        self.count += 1;
    }

    fn warning(&self, what: &str) -> Option<String> {
        (self.count > 0).then(|| format!("{what}: {}, the first {:?}", self.count, self.first))
    }
}

/// A sitemap as it is being read.
struct Listing<'a> {
    url: &'a Url,
    sitemap: Sitemap,
    budget: Budget,
    has_overflowed: bool,
    bad_urls: Tally,
    garbled_urls: Tally,
    relative_urls: Tally,
    miscased_names: Tally,
    bad_dates: Tally,
}

impl<'a> Listing<'a> {
    fn new(url: &'a Url, bytes: usize) -> Self {
        Self {
            url,
            sitemap: Sitemap::default(),
            budget: Budget::for_page(bytes),
            has_overflowed: false,
            bad_urls: Tally::default(),
            garbled_urls: Tally::default(),
            relative_urls: Tally::default(),
            miscased_names: Tally::default(),
            bad_dates: Tally::default(),
        }
    }

    fn warn(&mut self, warning: String) {
        self.sitemap.warnings.push(warning);
    }

    /// Whether there is no room for an entry that the caller has found.
    fn is_full(&mut self) -> bool {
        self.has_overflowed = self.sitemap.pages.len() + self.sitemap.sitemaps.len() >= MAX_URLS;
        self.has_overflowed
    }

    /// Whether some of a URL's bytes could not be decoded, so that it would lead somewhere else.
    fn is_garbled(&mut self, text: &str) -> bool {
        let is_garbled = text.contains(char::REPLACEMENT_CHARACTER);
        if is_garbled {
            self.garbled_urls.note(text);
        }
        is_garbled
    }

    /// URLs must be absolute, but one that starts with a slash can only mean one thing.
    fn resolve(&mut self, text: &str) -> Option<Url> {
        let text = text.trim();
        if self.is_garbled(text) {
            return None;
        }
        let url = if text.starts_with('/') {
            self.relative_urls.note(text);
            self.budget.spend(self.url.as_str().len()).and_then(|()| urls::resolve(self.url, text))
        } else {
            absolute(text)
        };
        if url.is_none() {
            self.bad_urls.note(text);
        }
        url
    }

    fn add_page(&mut self, url: Url, date: Option<&str>, alternates: Vec<Alternate>) {
        let date = date.map(str::trim).filter(|date| !date.is_empty());
        let last_modified = date.and_then(crate::date::parse);
        if let (Some(date), None) = (date, last_modified) {
            self.bad_dates.note(date);
        }
        self.sitemap.pages.push(Entry { url, last_modified, alternates });
    }

    fn finish(mut self) -> Sitemap {
        let warnings = [
            self.bad_urls.warning("entries skipped for not being HTTP or HTTPS URLs"),
            self.garbled_urls.warning("entries skipped because the file is not saved as UTF-8"),
            self.miscased_names.warning("elements skipped for the letter case of their names"),
            self.relative_urls.warning("URLs that should be absolute"),
            self.bad_dates.warning("dates that could not be read"),
            self.has_overflowed.then(|| format!("only the first {MAX_URLS} URLs were read")),
        ];
        self.sitemap.warnings.extend(warnings.into_iter().flatten());
        self.sitemap
    }
}
