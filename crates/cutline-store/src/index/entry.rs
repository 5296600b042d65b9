//! What the index holds of a page.

use cutline_core::record::{Document, PageRecord};
use percent_encoding::percent_decode_str;
use sha1::{Digest, Sha1};
use tantivy::TantivyDocument;
use url::{Position, Url};
use xxhash_rust::xxh3::xxh3_64;

use super::excerpt::excerpt;
use super::schema::FIELDS;

/// What divides a page's subject from its site's name in a title.
const TITLE_SEPARATORS: [&str; 7] = [" | ", " - ", " – ", " — ", " · ", " :: ", "｜"];

/// A page, ready for [`IndexWriter::put`](super::IndexWriter::put).
#[derive(Debug, Clone)]
pub struct Entry {
    pub(super) key: [u8; 20],
    pub(super) document: TantivyDocument,
    /// Roughly the memory that it takes.
    pub(super) bytes: usize,
}

impl Entry {
    /// The entry for a record's [`document`](PageRecord::document), if it has one. Whether the
    /// page belongs in the index is for the caller to judge.
    pub fn of(record: &PageRecord) -> Option<Self> {
        let (page, fields) = (record.document()?, &*FIELDS);
        let url = Url::parse(&record.final_url).or_else(|_| Url::parse(&record.url)).ok()?;
        let key = key(&record.client, &record.url);
        let title = page.title.as_deref().unwrap_or_default();
        let headings: usize = page.headings.iter().map(|heading| heading.text.len()).sum();
        let bytes = 2 * (page.text.len() + title.len()) + headings + 4 * url.as_str().len() + 1024;

        let mut document = TantivyDocument::with_capacity(bytes);
        document.add_bytes(fields.key, &key);
        document.add_text(fields.client, &record.client);
        document.add_u64(fields.order, (url.as_str().len() as u64) << 48 | xxh3_64(&key) >> 16);
        add_url(&mut document, &url);
        document.add_text(fields.title, title);
        document.add_text(fields.subject, subject(title));
        for heading in &page.headings {
            document.add_text(fields.headings, &heading.text);
        }
        document.add_text(fields.description, page.description.as_deref().unwrap_or_default());
        document.add_text(fields.body, &page.text);
        document.add_text(fields.quotable, excerpt(&Vec::from_iter(page.quotable()).join("\n")));
        if let Some(characters) = record.documents().filter_map(max_snippet).min() {
            document.add_u64(fields.max_snippet, characters);
        }
        Some(Self { key, document, bytes })
    }
}

/// A digest, since a URL can be longer than a term may be.
pub(super) fn key(client: &str, url: &str) -> [u8; 20] {
    Sha1::new().chain_update(client).chain_update([0]).chain_update(url).finalize().into()
}

fn add_url(document: &mut TantivyDocument, url: &Url) {
    let (fields, host) = (&*FIELDS, url.host_str().unwrap_or_default());
    document.add_text(fields.url, url);
    document.add_text(fields.path, &url[Position::BeforePath..]);
    document.add_text(fields.site, host);
    for (dot, _) in url.domain().unwrap_or_default().match_indices('.') {
        document.add_text(fields.site, &host[dot + 1..]);
    }
    document.add_text(fields.site, format!(":{}", url.port_or_known_default().unwrap_or(0)));

    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    let path = path.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(&*path, |p| p.0);
    let path = path.strip_suffix("/index").unwrap_or(path).trim_end_matches('/');
    let (folders, name) = path.rsplit_once('/').unwrap_or_default();
    document.add_text(fields.name, name);
    document.add_text(fields.place, format!("{}{folders}", url.domain().unwrap_or_default()));
}

fn is_extension(text: &str) -> bool {
    text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// The title up to its first separator, without a section number such as `25.1.`.
fn subject(title: &str) -> &str {
    let end = TITLE_SEPARATORS.iter().filter_map(|separator| title.find(separator)).min();
    let subject = &title[..end.unwrap_or(title.len())];
    match subject.split_once(char::is_whitespace) {
        Some((number, rest)) if number.ends_with('.') && number.contains(char::is_numeric) => rest,
        _ => subject,
    }
}

/// The tightest of `nosnippet` and `max-snippet:N`. A negative or unreadable N sets no limit.
fn max_snippet(page: &Document) -> Option<u64> {
    let limit = |rule: &String| match rule.split_once(':') {
        Some((name, characters)) if name.trim() == "max-snippet" => characters.trim().parse().ok(),
        _ => (rule == "nosnippet").then_some(0),
    };
    page.robots.iter().filter_map(limit).min()
}
