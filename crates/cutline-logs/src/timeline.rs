//! Counts by period. Periods grow longer as needed, so that their number stays bounded.
//!
//! Each length divides the next and all sums are whole numbers, so the order of the lines has no
//! effect on the result.

use std::{collections::BTreeMap, mem, ops::AddAssign};

use jiff::Timestamp;

use crate::{entry::Entry, latency};

pub(crate) const MINUTE: i64 = 60;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

/// The most periods that are kept: 8 days by five minutes, or 100 days by the hour.
const MAX_PERIODS: usize = 2400;
/// With the last, all the years up to 9999 fit.
const LENGTHS: [i64; 7] = [MINUTE, 5 * MINUTE, HOUR, DAY, 7 * DAY, 28 * DAY, 1400 * DAY];

/// Names one row of the report.
pub(crate) type RowId = usize;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) requests: u64,
    /// Answers that make a crawler slow down.
    pub(crate) errors: u64,
    pub(crate) client_errors: u64,
    pub(crate) redirects: u64,
    pub(crate) bytes: u64,
    /// How many had a response time, with the sum of those and of their logarithms.
    pub(crate) timed: u64,
    micros: u64,
    bins: u64,
}

impl Tally {
    pub(crate) fn of(entry: &Entry<'_>) -> Self {
        let is_error = matches!(entry.status, 429 | 500..600);
        Self {
            requests: 1,
            errors: is_error.into(),
            client_errors: (!is_error && entry.status / 100 == 4).into(),
            redirects: (entry.status / 100 == 3).into(),
            bytes: entry.bytes.unwrap_or(0),
            timed: entry.time.micros.is_some().into(),
            micros: entry.time.micros.unwrap_or(0),
            // nginx rounds down to milliseconds, and a zero would outweigh everything else.
            bins: entry.time.micros.map_or(0, |micros| latency::bin(micros.max(1000))),
        }
    }

    pub(crate) fn error_share(&self) -> f64 {
        self.errors as f64 / self.requests.max(1) as f64
    }

    pub(crate) fn mean_ms(&self) -> Option<f64> {
        self.micros.checked_div(self.timed).map(|micros| micros as f64 / 1e3)
    }

    /// The geometric mean, which a few slow responses hardly move.
    pub(crate) fn typical_ms(&self) -> Option<f64> {
        (self.timed > 0).then(|| latency::millis(self.bins as f64 / self.timed as f64))
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.errors += other.errors;
        self.client_errors += other.client_errors;
        self.redirects += other.redirects;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.timed += other.timed;
        self.micros = self.micros.saturating_add(other.micros);
        self.bins += other.bins;
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

#[derive(Default)]
pub(crate) struct Timeline {
    /// An index of [`LENGTHS`].
    step: usize,
    /// By the second at which they start. A period with no line in the log is absent.
    periods: BTreeMap<i64, BTreeMap<RowId, Tally>>,
}

impl Timeline {
    /// The seconds in a period.
    pub(crate) fn length(&self) -> i64 {
        LENGTHS[self.step]
    }

    pub(crate) fn add(&mut self, second: i64, row: RowId, tally: Tally) {
        let start = second - second % self.length();
        *self.periods.entry(start).or_default().entry(row).or_default() += tally;
        if self.periods.len() > MAX_PERIODS {
            self.step += 1;
            for (start, rows) in mem::take(&mut self.periods) {
                rows.into_iter().for_each(|(row, tally)| self.add(start, row, tally));
            }
        }
    }

    /// One row in periods of `length`, a multiple of ours. Every period that the log covers is
    /// there, with a tally of nothing if the row had no requests in it.
    pub(crate) fn series(&self, row: RowId, length: i64) -> Vec<(i64, Tally)> {
        let mut series = BTreeMap::<i64, Tally>::new();
        for (start, rows) in &self.periods {
            *series.entry(start - start % length).or_default() +=
                rows.get(&row).copied().unwrap_or_default();
        }
        series.into_iter().collect()
    }
}

pub(crate) fn timestamp(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(Timestamp::MAX)
}
