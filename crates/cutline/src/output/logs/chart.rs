//! The busiest crawlers over time, as rows of bars.

use std::io::{self, Write};

use console::{Style, style};
use cutline_core::ByteSize;
use cutline_logs::{
    Report,
    report::{Class, Crawler, Identity},
};
use indicatif::HumanCount;
use jiff::Timestamp;

use super::figures::{millis, minute, name, percent, period};

const MAX_COLUMNS: i64 = 60;
/// With fewer there is no shape to see.
const MIN_COLUMNS: usize = 6;
const MAX_CRAWLERS: usize = 4;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// Round lengths for a column, up to a day. Longer ones are whole days.
const MINUTES: [i64; 12] = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440];

struct Axis {
    start: i64,
    /// The seconds in a column.
    step: i64,
    columns: usize,
}

#[derive(Clone, Copy, Default)]
struct Column {
    requests: f64,
    errors: f64,
    bytes: f64,
    timed: f64,
    total_ms: f64,
}

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let Some(axis) = Axis::of(report).filter(|axis| axis.columns >= MIN_COLUMNS) else {
        return Ok(());
    };
    let named = report.crawlers.iter().enumerate().filter(|(rank, crawler)| {
        let is_named = crawler.class == Class::Crawler && crawler.identity != Identity::Outside;
        is_named && (*rank < MAX_CRAWLERS || !crawler.falls.is_empty())
    });
    for (index, (_, crawler)) in named.enumerate() {
        if index == 0 {
            writeln!(out, "\n{}, a bar to each {}", style("Over time").bold(), period(axis.step))?;
            writeln!(out, "{:13}{}", "", style(axis.labels()).dim())?;
        }
        writeln!(out, "  {}", style(name(crawler)).bold())?;
        rows(out, &axis.columns_of(crawler))?;
    }
    Ok(())
}

fn rows(out: &mut dyn Write, columns: &[Column]) -> io::Result<()> {
    let mut row =
        |label: &str, colour: Style, value: fn(&Column) -> f64, show: fn(f64) -> String| {
            let peak = columns.iter().map(value).fold(0.0, f64::max);
            if peak == 0.0 {
                return Ok(());
            }
            let bar = |value: f64| match value {
                0.0 => ' ',
                _ => BARS[(value / peak * (BARS.len() - 1) as f64).round() as usize],
            };
            let bars = colour.apply_to(columns.iter().map(value).map(bar).collect::<String>());
            let peak = style(format!("peak {}", show(peak))).dim();
            writeln!(out, "    {:<8} {bars}  {peak}", style(label).dim())
        };
    let new = Style::new;
    row("requests", new().cyan(), |c| c.requests, |count| HumanCount(count as u64).to_string())?;
    row("sent", new().blue(), |c| c.bytes, |bytes| ByteSize(bytes as u64).to_string())?;
    row("time", new().yellow(), |c| c.total_ms / c.timed.max(1.0), millis)?;
    row("5xx+429", new().red(), |c| c.errors / c.requests.max(1.0), percent)
}

impl Axis {
    fn of(report: &Report) -> Option<Self> {
        let (from, to) = (report.from?.as_second(), report.to?.as_second());
        let unit = report.period_seconds.cast_signed();
        let longer = (1..).map(|count| count * unit.max(86_400));
        let mut steps = MINUTES.into_iter().map(|minutes| minutes * 60).chain(longer);
        let step = steps.find(|step| step % unit == 0 && to / step - from / step < MAX_COLUMNS)?;
        Some(Self {
            start: from / step * step,
            step,
            columns: (to / step - from / step) as usize + 1,
        })
    }

    /// The starts of the first column and, if there is room, of the last.
    fn labels(&self) -> String {
        let label = |column: usize| {
            let start = Timestamp::from_second(self.start + column as i64 * self.step);
            minute(start.unwrap_or_default()).to_string()
        };
        let (first, last) = (format!("╷{}", label(0)), format!("{}╷", label(self.columns - 1)));
        match self.columns.checked_sub(2 * first.chars().count()) {
            Some(gap @ 1..) => format!("{first}{:gap$}{last}", ""),
            _ => first,
        }
    }

    fn columns_of(&self, crawler: &Crawler) -> Vec<Column> {
        let mut columns = vec![Column::default(); self.columns];
        for period in &crawler.periods {
            let column = &mut columns[((period.at.as_second() - self.start) / self.step) as usize];
            column.requests += period.requests as f64;
            column.errors += period.errors as f64;
            column.bytes += period.bytes as f64;
            column.timed += period.timed as f64;
            column.total_ms += period.mean_ms.unwrap_or(0.0) * period.timed as f64;
        }
        columns
    }
}
