//! A page's bytes from left to right: a lane for each kind of content, and the cut through them all.

use std::{cmp::Reverse, collections::BTreeSet, io, ops::Range};

use console::{Style, style};
use cutline_core::{
    ByteSize,
    record::{ElementKind, FetchRecord, Layout, PageRecord, ReadOnState, RegionKind},
};
use indicatif::HumanCount;

use crate::output::sheet::{Sheet, cell};

const LABEL: usize = 16;
const FIGURE: usize = 11;
/// None is a full block, so that lanes stay apart.
const HEIGHTS: [char; 6] = ['▁', '▂', '▃', '▄', '▅', '▆'];

/// Which bytes each column stands for. Bytes count from the start of the response's head.
struct Axis {
    columns: Vec<Range<u64>>,
    /// How many columns come before the limit, if it is in sight.
    limit_at: Option<usize>,
    is_cut: bool,
    is_to_scale: bool,
}

pub(super) fn write(sheet: &mut Sheet, record: &PageRecord) -> io::Result<()> {
    let Some(fetch) = record.fetch.as_ref().filter(|fetch| fetch.body_bytes > 0) else {
        return Ok(());
    };
    let total = cutline_audit::whole_bytes(record).unwrap_or_default();
    let axis = Axis::new(total, fetch, record.is_cut(), sheet.width - LABEL - FIGURE - 2);
    let share = match total.saturating_mul(100) / fetch.limit.max(1) {
        0 => "under 1".to_owned(),
        share => HumanCount(share).to_string(),
    };
    let limit = ByteSize(fetch.limit);
    let scale = if axis.is_to_scale { "" } else { "; the two sides are not to one scale" };
    let is_read = record.read_on.as_ref().is_some_and(|read| read.state == ReadOnState::Whole);
    let at_least = if fetch.truncated.is_some() && !is_read { "at least " } else { "" };
    let remark =
        format!("{at_least}{} bytes, {share}% of the {limit} limit{scale}", HumanCount(total));
    sheet.heading("Byte map", &remark)?;
    if let Some(at) = axis.limit_at {
        let name = format!("{} {limit} ┐", if axis.is_cut { "cut at" } else { "limit" });
        let width = 2 + LABEL + at + 1;
        sheet.line(axis.limit_look().apply_to(format!("{name:>width$}")))?;
    }

    let empty = Layout::default();
    let layout = record.layout.as_ref().unwrap_or(&empty);
    let kinds: BTreeSet<_> =
        layout.regions.iter().flat_map(|region| region.mix.keys().chain([&region.kind])).collect();
    let mut lanes: Vec<_> =
        kinds.into_iter().map(|&kind| Lane::of(kind, layout, fetch, &axis)).collect();
    lanes.sort_by_key(|lane| Reverse(lane.bytes));
    let head = axis.columns.iter().map(|column| share_of(column, &(0..fetch.header_bytes)));
    let (name, look) = ("headers", Style::new().color256(103));
    lanes.push(Lane { name, look, bytes: fetch.header_bytes, shares: head.collect() });

    axis.row(sheet, style(cell("whole page", LABEL)).bold(), ByteSize(total), |at| {
        let top = lanes.iter().max_by(|a, b| a.shares[at].total_cmp(&b.shares[at]));
        let look = top.filter(|_| !layout.regions.is_empty()).map(|lane| lane.look.clone());
        match axis.columns[at].start {
            start if start >= total => style('·').dim(),
            start if start >= fetch.limit => style('░').red(),
            _ => look.unwrap_or_default().apply_to('█'),
        }
    })?;
    for Lane { name, look, bytes, shares } in &lanes {
        axis.row(sheet, look.apply_to(cell(name, LABEL)), ByteSize(*bytes), |at| {
            let height = (shares[at] * HEIGHTS.len() as f64).round() as usize;
            let sign = HEIGHTS[height.clamp(1, HEIGHTS.len()) - 1];
            if shares[at] > 0.0 { look.apply_to(sign) } else { style(' ') }
        })?;
    }
    landmarks(sheet, &axis, layout, fetch)
}

fn landmarks(
    sheet: &mut Sheet,
    axis: &Axis,
    layout: &Layout,
    fetch: &FetchRecord,
) -> io::Result<()> {
    let spans_of = |kind| {
        let elements = layout.elements.iter().filter(|element| element.kind == kind);
        elements.map(|element| element.offset..element.end).collect::<Vec<_>>()
    };
    let mut rows: Vec<_> =
        ElementKind::LANDMARKS.iter().map(|&kind| (kind.label(), spans_of(kind))).collect();
    rows.push(("main text", layout.main_text.iter().map(|start| *start..start + 1).collect()));
    rows.retain(|(_, spans)| !spans.is_empty());
    rows.sort_by_key(|(_, spans)| spans[0].start);
    if !rows.is_empty() {
        axis.row(sheet, cell("", LABEL), style("at byte").dim(), |_| style(' '))?;
    }
    for (name, spans) in rows {
        axis.row(sheet, cell(name, LABEL), HumanCount(spans[0].start).to_string(), |at| {
            let is_here =
                |span: &&Range<u64>| axis.columns[at].contains(&(fetch.header_bytes + span.start));
            match spans.iter().filter(is_here).map(|span| span.end > fetch.body_bytes).max() {
                Some(true) => style('✗').red().bold(),
                Some(false) => style('◆').green(),
                None => style('·').color256(240),
            }
        })?;
    }
    Ok(())
}

/// One kind of content, and its share of each column.
struct Lane {
    name: &'static str,
    look: Style,
    bytes: u64,
    shares: Vec<f64>,
}

impl Lane {
    fn of(kind: RegionKind, layout: &Layout, fetch: &FetchRecord, axis: &Axis) -> Self {
        let share_in = |column: &Range<u64>| {
            let parts = layout.regions.iter().map(|region| {
                let span = fetch.header_bytes + region.offset..fetch.header_bytes + region.end;
                share_of(column, &span) * region.bytes(kind) as f64 / (span.end - span.start) as f64
            });
            parts.sum::<f64>()
        };
        let shares = axis.columns.iter().map(share_in).collect();
        let look = Style::new().color256(colour(kind));
        Self { name: kind.label(), look, bytes: layout.bytes(kind), shares }
    }
}

impl Axis {
    fn new(total: u64, fetch: &FetchRecord, is_cut: bool, width: usize) -> Self {
        let divide = |bytes: Range<u64>, count: usize| {
            let (length, count) = (u128::from(bytes.end - bytes.start), count as u128);
            let edge = move |at| bytes.start + (length * at / count) as u64;
            (0..count).map(move |at| edge(at)..edge(at + 1))
        };
        let limit = fetch.limit;
        if total <= limit / 2 {
            let columns = divide(0..total, width).collect();
            return Self { columns, limit_at: None, is_cut, is_to_scale: true };
        }
        // The line takes a column, and what is kept takes at least half of the rest.
        let (width, end) = (width - 1, total.max(limit));
        let past = (width as f64 * (end - limit) as f64 / end as f64).ceil() as usize;
        let before = width - past.min(width / 2);
        let columns = divide(0..limit, before).chain(divide(limit..end, width - before)).collect();
        Self { columns, limit_at: Some(before), is_cut, is_to_scale: past <= width / 2 }
    }

    fn limit_look(&self) -> Style {
        if self.is_cut { Style::new().red().bold() } else { Style::new().yellow() }
    }

    fn row(
        &self,
        sheet: &mut Sheet,
        label: impl std::fmt::Display,
        figure: impl std::fmt::Display,
        sign: impl Fn(usize) -> console::StyledObject<char>,
    ) -> io::Result<()> {
        let mut signs: Vec<_> = (0..self.columns.len()).map(|at| sign(at).to_string()).collect();
        if let Some(at) = self.limit_at {
            signs.insert(at, self.limit_look().apply_to('│').to_string());
        }
        sheet.line(format_args!("  {label}{}{figure:>FIGURE$}", signs.concat()))
    }
}

/// How much of `column` lies in `span`.
fn share_of(column: &Range<u64>, span: &Range<u64>) -> f64 {
    // In a tiny page, several columns stand for one byte.
    let end = column.end.max(column.start + 1);
    end.min(span.end).saturating_sub(column.start.max(span.start)) as f64
        / (end - column.start) as f64
}

/// Colours of middling brightness, which show on light and dark grounds.
fn colour(kind: RegionKind) -> u8 {
    match kind {
        RegionKind::Text => 35,
        RegionKind::Hydration => 135,
        RegionKind::InlineScript => 178,
        RegionKind::InlineCss => 33,
        RegionKind::Base64 => 208,
        RegionKind::Svg => 169,
        RegionKind::Navigation => 37,
        RegionKind::StructuredData => 106,
        RegionKind::Comment => 137,
        RegionKind::Whitespace => 242,
        _ => 246,
    }
}
