//! A histogram.

use askama::{Template, filters::HtmlSafe};

use super::Percent;
use crate::words::Count;

/// Counts as columns. To a screen reader it is a list of names and counts.
#[derive(Debug, Template)]
#[template(path = "parts/columns.html")]
pub(crate) struct Columns {
    columns: Vec<Column>,
}

impl HtmlSafe for Columns {}

#[derive(Debug)]
struct Column {
    name: &'static str,
    tone: &'static str,
    count: Count,
    height: Percent,
}

impl Columns {
    /// A column for each name, class and count.
    pub(crate) fn new(counts: impl IntoIterator<Item = (&'static str, &'static str, u64)>) -> Self {
        let counts = Vec::from_iter(counts);
        let most = counts.iter().map(|&(.., count)| count).max().unwrap_or(0);
        let column = |(name, tone, count)| Column {
            name,
            tone,
            count: Count(count),
            height: Percent::of(count, most).visible(),
        };
        Self { columns: counts.into_iter().map(column).collect() }
    }
}
