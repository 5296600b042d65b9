//! The pieces that any page is built from. Each displays as HTML, with its text escaped.

mod address;
mod byte_map;
mod columns;
mod first_few;
mod prose;
mod screenshot;
mod steps;

use std::fmt::{self, Display};

use askama::{Template, filters::HtmlSafe};
use cutline_core::record::Severity;

pub use self::address::Address;
pub(crate) use self::{
    byte_map::ByteMap, columns::Columns, first_few::FirstFew, prose::Prose, screenshot::Screenshot,
    steps::Steps,
};

/// A position or a length in a drawing, as a percentage of its size.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Percent(f64);

impl Percent {
    /// `part` of `whole`, and at most all of it.
    pub fn of(part: u64, whole: u64) -> Self {
        Self((part as f64 * 100.0 / whole.max(1) as f64).min(100.0))
    }

    /// The same, but large enough to be seen unless it is nothing.
    pub(crate) fn visible(self) -> Self {
        Self(if self.0 > 0.0 { self.0.max(1.5) } else { 0.0 })
    }
}

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1000.0).round() / 1000.0)
    }
}

/// A severity as a word and a shape; `None` is all clear.
#[derive(Debug, Clone, Copy, Template)]
#[template(ext = "html", source = r#"<span class="badge {{ tone() }}">{{ word() }}</span>"#)]
pub(crate) struct Badge(pub(crate) Option<Severity>);

impl HtmlSafe for Badge {}

impl Badge {
    /// The class that colours it.
    pub(crate) fn tone(&self) -> String {
        self.0.map_or_else(|| "clear".to_owned(), |severity| severity.to_string())
    }

    fn word(&self) -> String {
        crate::words::label(self.tone())
    }
}

/// A row of headline figures.
#[derive(Debug, Default, Template)]
#[template(path = "parts/figures.html")]
pub struct Figures(Vec<(&'static str, String, String)>);

impl HtmlSafe for Figures {}

impl Figures {
    /// Adds a figure, with a remark under it.
    pub fn add(&mut self, name: &'static str, value: impl Display, remark: impl Display) {
        self.0.push((name, value.to_string(), remark.to_string()));
    }
}
