//! A rule's explanation.

use std::fmt::{self, Display};

use askama::filters::HtmlSafe;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd, html};

/// Markdown of Cutline's own, never from a page. Any HTML in it is shown as text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Prose(pub(crate) &'static str);

impl HtmlSafe for Prose {}

impl Display for Prose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = HeadingLevel::H4;
        let events = Parser::new(self.0).map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
                Event::Start(Tag::Heading { level, id, classes, attrs })
            }
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(level)),
            event => event,
        });
        html::write_html_fmt(f, events)
    }
}
