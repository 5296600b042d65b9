//! Forms of a page side by side: raw and rendered, or one for each client.

use std::io;

use console::{Style, measure_text_width, style};
use cutline_core::{
    ByteSize,
    record::{Document, PageRecord},
};
use indicatif::HumanCount;

use crate::output::sheet::{Sheet, cell, clipped};

const LABEL: usize = 17;
/// Columns narrower than this are stacked instead.
const NARROWEST: usize = 14;
const NONE: &str = "–";

type Field<T> = (&'static str, fn(&T) -> Option<String>);

const OF_DOCUMENT: [Field<Document>; 9] = [
    ("title", |page| page.title.clone()),
    ("description", |page| page.description.clone()),
    ("canonical", |page| page.canonical.clone()),
    ("robots", |page| joined(&page.robots)),
    ("hreflang", |page| joined(page.hreflang.iter().map(|other| &other.language))),
    ("structured data", |page| joined(page.structured_data.iter().flat_map(|item| &item.types))),
    ("headings", |page| count(page.headings.len())),
    ("words", |page| count(page.text.split_whitespace().count())),
    ("links", |page| count(page.links.len())),
];

const OF_RECORD: [Field<PageRecord>; 7] = [
    ("state", |record| Some(record.state.to_string())),
    ("status", |record| Some(record.fetch.as_ref()?.status.to_string())),
    ("final URL", |record| Some(record.final_url.clone())),
    ("limit", |record| Some(ByteSize(record.fetch.as_ref()?.limit).to_string())),
    ("body bytes kept", |record| Some(HumanCount(record.fetch.as_ref()?.body_bytes).to_string())),
    ("render", |record| Some(record.render.as_ref()?.state.to_string())),
    ("findings", |record| joined(record.findings.iter().map(|finding| &finding.code))),
];

struct Row(&'static str, Vec<Option<String>>);

pub(super) fn of_forms(sheet: &mut Sheet, record: &PageRecord) -> io::Result<()> {
    let forms: Vec<_> = record.documents().map(Some).collect();
    let rows = rows(&OF_DOCUMENT, &forms).filter(|row| row.1.iter().any(Option::is_some));
    match forms.len() {
        0 => return Ok(()),
        1 => sheet.heading("What the index gets", "")?,
        _ => sheet.heading("What the index gets", "the rendered form counts")?,
    }
    table(sheet, &["raw", "rendered"][..forms.len()], &rows.collect::<Vec<_>>())
}

pub(super) fn of_clients(sheet: &mut Sheet, records: &[&PageRecord]) -> io::Result<()> {
    let documents: Vec<_> = records.iter().map(|record| record.document()).collect();
    let all: Vec<_> = records.iter().copied().map(Some).collect();
    let rows = rows(&OF_RECORD, &all).chain(rows(&OF_DOCUMENT, &documents));
    let mut rows: Vec<_> = rows.filter(Row::differs).collect();
    let first = documents[0].map(|page| &page.text);
    let texts = documents.iter().map(|page| {
        page.map(|page| {
            if Some(&page.text) == first { "the first's" } else { "another" }.to_owned()
        })
    });
    rows.extend(Some(Row("text", texts.collect())).filter(Row::differs));
    if rows.is_empty() {
        return sheet.heading("Where the clients differ", "nowhere");
    }
    sheet.heading("Where the clients differ", "")?;
    table(sheet, &records.iter().map(|record| &*record.client).collect::<Vec<_>>(), &rows)
}

fn rows<'a, T>(fields: &'a [Field<T>], of: &'a [Option<&T>]) -> impl Iterator<Item = Row> {
    fields.iter().map(|(name, read)| Row(name, of.iter().map(|it| it.and_then(read)).collect()))
}

fn table(sheet: &mut Sheet, names: &[&str], rows: &[Row]) -> io::Result<()> {
    let room = (sheet.width - LABEL) / names.len() - 2;
    if room < NARROWEST {
        return rows.iter().try_for_each(|row| stacked(sheet, names, row));
    }
    let values = rows.iter().flat_map(|row| row.1.iter().flatten().map(String::as_str));
    let widest = values.chain(names.iter().copied()).map(measure_text_width).max();
    let width = room.min(widest.unwrap_or_default());
    if names.len() > 1 {
        let names: Vec<_> = names.iter().map(|name| cell(name, width)).collect();
        sheet.line(style(format!("  {}{}", cell("", LABEL), names.join("  ").trim_end())).dim())?;
    }
    for row in rows {
        let cells = row.values().map(|(value, look)| look.apply_to(cell(value, width)).to_string());
        let cells = cells.collect::<Vec<_>>().join("  ");
        sheet.line(format_args!("  {}{cells}", style(cell(row.0, LABEL)).dim()))?;
    }
    Ok(())
}

fn stacked(sheet: &mut Sheet, names: &[&str], row: &Row) -> io::Result<()> {
    let label = style(cell(row.0, LABEL)).dim();
    if !row.differs() {
        let value = row.1[0].as_deref().unwrap_or(NONE);
        return sheet.line(format_args!("  {label}{}", clipped(value, sheet.width - LABEL - 2)));
    }
    sheet.line(format_args!("  {label}"))?;
    for (name, (value, look)) in names.iter().zip(row.values()) {
        let value = look.apply_to(clipped(value, sheet.width - LABEL - 2));
        sheet.line(format_args!("    {} {value}", cell(name, LABEL - 3)))?;
    }
    Ok(())
}

impl Row {
    fn differs(&self) -> bool {
        self.1.iter().any(|value| *value != self.1[0])
    }

    /// Each value, which stands out if it is not the first's.
    fn values(&self) -> impl Iterator<Item = (&str, Style)> {
        self.1.iter().map(|value| {
            let look = if *value == self.1[0] { Style::new() } else { Style::new().yellow() };
            (value.as_deref().unwrap_or(NONE), look)
        })
    }
}

fn joined<'a>(items: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(String::as_str).collect();
    (!items.is_empty()).then(|| items.join(", "))
}

fn count(count: usize) -> Option<String> {
    Some(HumanCount(count as u64).to_string())
}
