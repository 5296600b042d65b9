//! The extent of each element that matters to a crawler.

use cutline_core::record::{self, Document, ElementKind};

use crate::decoded::Decoded;
use crate::html::{Closed, Element};
use crate::lines::one_line;
use crate::read::Role;

/// The longest value that an element is given.
const MAX_VALUE_BYTES: usize = 200;

pub(super) struct Elements<'a> {
    document: &'a Document,
    decoded: &'a Decoded<'a>,
    found: Vec<record::Element>,
    /// The elements whose end is still to come: depth, and place in `found`.
    open: Vec<(usize, usize)>,
    has_title: bool,
    has_description: bool,
}

impl<'a> Elements<'a> {
    pub(super) fn new(document: &'a Document, decoded: &'a Decoded<'a>) -> Self {
        let (found, open) = Default::default();
        Self { document, decoded, found, open, has_title: false, has_description: false }
    }

    pub(super) fn open(&mut self, element: &Element<'_, '_>, role: Option<Role>) {
        let offset = self.decoded.offset(element.span.start);
        let Document { headings, structured_data, title, description, .. } = self.document;
        let mut add = |kind, value: Option<&str>| {
            let brief =
                value.map(|v| one_line(&v[..v.floor_char_boundary(MAX_VALUE_BYTES)], false));
            self.open.push((element.depth, self.found.len()));
            self.found.push(record::Element::new(kind, offset..offset, brief));
        };
        let get = |name| element.get(name);
        let is_blank = |name| get(name).is_none_or(|value| value.trim_ascii().is_empty());
        match role {
            Some(Role::Title) if !self.has_title => {
                self.has_title = true;
                add(ElementKind::Title, title.as_deref());
            }
            Some(Role::Description) if !self.has_description && !is_blank("content") => {
                self.has_description = true;
                add(ElementKind::Description, description.as_deref());
            }
            Some(Role::Robots) => add(ElementKind::Robots, get("content").as_deref()),
            Some(Role::Canonical) => add(ElementKind::Canonical, get("href").as_deref()),
            Some(Role::Hreflang) => add(ElementKind::Hreflang, get("hreflang").as_deref()),
            Some(Role::Script) => add(ElementKind::Script, get("src").as_deref()),
            Some(Role::Stylesheet) => add(ElementKind::Stylesheet, get("href").as_deref()),
            _ => {}
        }
        if let Ok(index) = headings.binary_search_by_key(&offset, |heading| heading.offset) {
            add(ElementKind::Heading, Some(&headings[index].text));
        }
        let items =
            &structured_data[structured_data.partition_point(|item| item.offset < offset)..];
        let items = &items[..items.partition_point(|item| item.offset == offset)];
        if !items.is_empty() || role == Some(Role::JsonLd) {
            let types: Vec<&str> =
                items.iter().flat_map(|i| &i.types).map(String::as_str).collect();
            add(ElementKind::StructuredData, Some(&*types.join(", ")).filter(|t| !t.is_empty()));
        }
    }

    pub(super) fn close(&mut self, closed: Closed) {
        while let Some((_, index)) = self.open.pop_if(|(depth, _)| *depth == closed.depth) {
            self.found[index].end = self.decoded.offset(closed.end);
        }
    }

    pub(super) fn finish(self) -> Vec<record::Element> {
        self.found
    }
}
