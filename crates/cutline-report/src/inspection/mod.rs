//! The file for one page.

mod comparison;
mod rendering;

use std::io;

use askama::Template;
use cutline_core::{ByteSize, record::PageRecord};

use self::{comparison::Comparison, rendering::Rendering};
use crate::{
    page::{self, Detail},
    parts::{Address, Badge, Figures, Screenshot},
    words,
};

/// Writes the file for one page: a record for each client that asked for it, with the PNG of its
/// render if there is one.
pub fn inspection(
    out: &mut dyn io::Write,
    pages: &[(&PageRecord, Option<&[u8]>)],
) -> io::Result<()> {
    let records: Vec<_> = pages.iter().map(|&(page, _)| page).collect();
    let Some(first) = records.first() else {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "there is no page to describe"));
    };
    let differences = (records.len() > 1).then(|| Comparison::of_clients(&records));
    // With several clients, each has a heading of its own above its parts.
    let level = if differences.is_some() { 3 } else { 2 };
    let views: Vec<_> = pages.iter().map(|&(page, png)| View::new(page, png, level)).collect();
    let worst = views.iter().fold(&views[0], |a, b| if b.badge.0 > a.badge.0 { b } else { a });
    File { address: Address::new(&first.url), worst, differences, views: &views }.write_into(out)
}

#[derive(Template)]
#[template(path = "inspection/file.html")]
struct File<'a> {
    address: Address,
    worst: &'a View,
    differences: Option<Comparison>,
    views: &'a [View],
}

/// The page as one client got it.
struct View {
    client: String,
    badge: Badge,
    verdict: String,
    fetched_at: Option<String>,
    figures: Figures,
    redirects: Vec<(u16, Address)>,
    detail: Detail,
    rendering: Rendering,
}

impl View {
    fn new(page: &PageRecord, png: Option<&[u8]>, level: u8) -> Self {
        let verdict = cutline_audit::verdict(page);
        let mut detail = Detail::new(page, level);
        detail.screenshot = png.map(Screenshot::new);
        let hops = page.fetch.iter().flat_map(|fetch| &fetch.redirects);
        Self {
            client: words::line(&page.client),
            badge: Badge(verdict.severity),
            verdict: words::line(&verdict.sentence),
            fetched_at: page.fetch.as_ref().map(|fetch| words::moment(fetch.fetched_at)),
            figures: figures(page),
            redirects: hops.map(|hop| (hop.status, Address::new(&hop.location))).collect(),
            detail,
            rendering: Rendering::new(page, level),
        }
    }
}

fn figures(page: &PageRecord) -> Figures {
    let mut figures = Figures::default();
    let line = |text: &Option<String>| words::line(text.as_deref().unwrap_or_default());
    figures.add("In a crawl", words::label(page.state), line(&page.reason));
    if let (Some(fetch), Some(size)) = (&page.fetch, page::size_in_words(page)) {
        figures.add("Status", fetch.status, line(&fetch.content_type));
        figures.add("Size", size, format!("the limit is {}", ByteSize(fetch.limit)));
        figures.add("Response time", words::duration(fetch.response_ms), &fetch.protocol);
    }
    if let Some(render) = &page.render {
        let time = || words::duration(render.total_ms);
        let remark = render.reason.as_deref().map_or_else(time, words::line);
        figures.add("Render", words::label(render.state), remark);
    }
    figures
}
