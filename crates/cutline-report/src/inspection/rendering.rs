//! What rendering made of a page, and what it asked for.

use std::collections::HashSet;

use askama::{Template, filters::HtmlSafe};
use cutline_core::{
    ByteSize,
    record::{Document, PageRecord, Resource, ResourceState, Severity, Truncation},
};

use super::Comparison;
use crate::{
    parts::{Address, Badge, FirstFew},
    words,
};

/// The most characters shown of a form's text.
const TEXT: usize = 5000;
/// The most resources, links or console messages shown.
const ENTRIES: usize = 200;

#[derive(Debug, Template)]
#[template(path = "inspection/rendering.html")]
pub(super) struct Rendering {
    level: u8,
    facts: Comparison,
    texts: Vec<(&'static str, String)>,
    added_links: FirstFew<Address>,
    resources: FirstFew<Request>,
    console: FirstFew<(String, String)>,
}

impl HtmlSafe for Rendering {}

#[derive(Debug)]
struct Request {
    address: Address,
    kind: String,
    badge: Badge,
    outcome: String,
    reason: String,
    size: Option<ByteSize>,
}

impl Rendering {
    pub(super) fn new(page: &PageRecord, level: u8) -> Self {
        let forms: Vec<_> = [("Raw", &page.raw), ("Rendered", &page.rendered)]
            .into_iter()
            .filter_map(|(name, form)| Some((name, form.as_ref()?)))
            .collect();
        let mut known: HashSet<_> = page.raw.iter().flat_map(targets).collect();
        let added = page.rendered.iter().flat_map(targets).filter(|url| known.insert(url));
        let mut resources = Vec::from_iter(&page.resources);
        resources.sort_by_key(|resource| std::cmp::Reverse(outcome(resource).0));
        let console = page.render.iter().flat_map(|render| &render.console);
        Self {
            level,
            facts: Comparison::of_forms(&forms),
            texts: forms
                .iter()
                .map(|(name, doc)| (*name, words::excerpt(&doc.text, TEXT)))
                .collect(),
            added_links: FirstFew::new(added, ENTRIES, Address::new),
            resources: FirstFew::new(resources, ENTRIES, Request::new),
            console: FirstFew::new(console, ENTRIES, |message| {
                let url = message.url.iter().map(|url| format!(" in {url}"));
                let line = message.line.map(|line| format!(", line {line}"));
                let place: String = url.chain(line).collect();
                (words::line(&message.text), words::line(&(words::label(message.kind) + &place)))
            }),
        }
    }
}

fn targets(document: &Document) -> impl Iterator<Item = &str> {
    document.links.iter().map(|link| link.url.as_str())
}

impl Request {
    fn new(resource: &Resource) -> Self {
        let (severity, outcome) = outcome(resource);
        Self {
            address: Address::new(&resource.url),
            kind: words::line(&resource.kind),
            badge: Badge(severity),
            outcome,
            reason: words::line(resource.reason.as_deref().unwrap_or_default()),
            size: resource.fetch.as_ref().map(|fetch| ByteSize(fetch.body_bytes)),
        }
    }
}

/// What became of a resource, and how much that matters.
fn outcome(resource: &Resource) -> (Option<Severity>, String) {
    match (&resource.fetch, resource.state) {
        (Some(fetch), _) if fetch.truncated == Some(Truncation::Length) => {
            (Some(Severity::Error), "Cut".to_owned())
        }
        (Some(fetch), _) if fetch.status >= 400 => {
            (Some(Severity::Warning), format!("Status {}", fetch.status))
        }
        (Some(fetch), _) if fetch.truncated.is_some() => {
            (Some(Severity::Warning), "Incomplete".to_owned())
        }
        (_, state @ ResourceState::Fetched) => (None, words::label(state)),
        (_, state @ ResourceState::Skipped) => (Some(Severity::Note), words::label(state)),
        (_, state) => (Some(Severity::Warning), words::label(state)),
    }
}
