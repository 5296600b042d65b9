//! The same facts side by side: raw beside rendered, or client beside client.

use askama::{Template, filters::HtmlSafe};
use cutline_core::{
    ByteSize,
    record::{Document, PageRecord},
};

use crate::words::{self, Count};

/// A fact's name, and how to read it.
type Fact<T> = (&'static str, fn(&T) -> Option<String>);

const OF_A_DOCUMENT: [Fact<Document>; 9] = [
    ("Title", |doc| doc.title.clone()),
    ("Description", |doc| doc.description.clone()),
    ("Canonical", |doc| doc.canonical.clone()),
    ("Robots", |doc| listed(&doc.robots)),
    ("Hreflang", |doc| listed(doc.hreflang.iter().map(|version| &version.language))),
    ("Structured data", |doc| listed(doc.structured_data.iter().flat_map(|item| &item.types))),
    ("Headings", |doc| Some(Count::of(&doc.headings).to_string())),
    ("Links", |doc| Some(Count::of(&doc.links).to_string())),
    ("Words", |doc| Some(Count(doc.text.split_whitespace().count() as u64).to_string())),
];

const OF_A_PAGE: [Fact<PageRecord>; 9] = [
    ("In a crawl", |page| Some(words::label(page.state))),
    ("Reason", |page| page.reason.clone()),
    ("Final URL", |page| Some(page.final_url.clone())),
    ("Status", |page| Some(page.fetch.as_ref()?.status.to_string())),
    ("Limit", |page| Some(ByteSize(page.fetch.as_ref()?.limit).to_string())),
    ("Body read", |page| Some(Count(page.fetch.as_ref()?.body_bytes).noun("byte"))),
    ("Lost", |page| Some(Count(page.lost.as_ref()?.body_bytes).noun("byte"))),
    ("Render", |page| Some(words::label(page.render.as_ref()?.state))),
    ("Findings", |page| listed(page.findings.iter().map(|finding| &finding.code))),
];

#[derive(Debug, Template)]
#[template(path = "inspection/comparison.html")]
pub(super) struct Comparison {
    columns: Vec<String>,
    rows: Vec<Row>,
    /// Whether rows that differ stand among rows that do not.
    marks_differences: bool,
}

impl HtmlSafe for Comparison {}

#[derive(Debug)]
struct Row {
    name: &'static str,
    cells: Vec<Option<String>>,
    differs: bool,
}

impl Comparison {
    /// Every fact of the forms that a page has.
    pub(super) fn of_forms(forms: &[(&str, &Document)]) -> Self {
        let rows = OF_A_DOCUMENT
            .iter()
            .map(|(name, read)| Row::new(name, forms.iter().map(|(_, doc)| read(doc))));
        let columns = forms.iter().map(|&(name, _)| name.to_owned()).collect();
        Self { columns, rows: rows.collect(), marks_differences: true }
    }

    /// The facts in which the clients differ.
    pub(super) fn of_clients(pages: &[&PageRecord]) -> Self {
        let of_pages =
            OF_A_PAGE.iter().map(|(name, read)| Row::new(name, pages.iter().copied().map(read)));
        let of_documents = OF_A_DOCUMENT.iter().map(|(name, read)| {
            Row::new(name, pages.iter().map(|page| page.document().and_then(read)))
        });
        Self {
            columns: pages.iter().map(|page| words::line(&page.client)).collect(),
            rows: of_pages.chain(of_documents).filter(|row| row.differs).collect(),
            marks_differences: false,
        }
    }
}

impl Row {
    fn new(name: &'static str, cells: impl Iterator<Item = Option<String>>) -> Self {
        let cells: Vec<_> = cells.collect();
        let differs = cells.iter().any(|cell| *cell != cells[0]);
        let cells = cells.iter().map(|cell| cell.as_deref().map(words::line)).collect();
        Self { name, cells, differs }
    }
}

/// The distinct words, sorted, if there are any.
fn listed<'a>(words: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let mut words: Vec<_> = words.into_iter().map(String::as_str).collect();
    words.sort_unstable();
    words.dedup();
    (!words.is_empty()).then(|| words.join(", "))
}
