//! Latency as a measurement with an error.
//!
//! It is averaged as a logarithm, so that one slow page among quick ones weighs little and
//! differences are ratios.

use std::time::{Duration, Instant};

/// Anything quicker counts as this. Below it, our own scheduling is most of what a clock sees.
pub(super) const FLOOR: Duration = Duration::from_millis(10);

/// A window holds at least this many answers, and two for each connection.
const FEWEST: u32 = 12;
/// It stays open for more while its error is above [`PRECISE`], up to this many times as long.
const PATIENCE: u32 = 3;
const PRECISE: f64 = 0.04;
/// It lasts at least this long, so that one stall of ours cannot fill it.
const SHORTEST: Duration = Duration::from_millis(250);

/// Answers that are being collected under one limit.
#[derive(Debug, Default)]
pub(super) struct Window {
    opened: Option<Instant>,
    count: u32,
    sum: f64,
    squares: f64,
    open: f64,
}

/// What a window found.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    /// The mean of ln(latency / [`FLOOR`]).
    pub(super) level: f64,
    /// The standard error of `level`.
    pub(super) error: f64,
    /// How many requests were open, on average, when one started.
    pub(super) open: f64,
}

impl Window {
    pub(super) fn add(&mut self, latency: Duration, open: u32, now: Instant) {
        let level = if latency > FLOOR { latency.div_duration_f64(FLOOR).ln() } else { 0.0 };
        self.opened.get_or_insert(now);
        self.count += 1;
        self.sum += level;
        self.squares += level * level;
        self.open += f64::from(open);
    }

    /// Gives the reading and starts afresh, once there are answers enough. With `hurry`, answers that
    /// all came within [`FLOOR`] need not last.
    pub(super) fn close(&mut self, limit: u32, hurry: bool, now: Instant) -> Option<Reading> {
        let enough = FEWEST.max(limit.saturating_mul(2));
        let lasted = now >= self.opened? + SHORTEST || (hurry && self.sum == 0.0);
        if self.count < enough || !lasted {
            return None;
        }
        let count = f64::from(self.count);
        let level = self.sum / count;
        let error = ((self.squares / count - level * level).max(0.0) / (count - 1.0)).sqrt();
        if error > PRECISE && self.count / PATIENCE < enough {
            return None;
        }
        Some(Reading { level, error, open: std::mem::take(self).open / count })
    }
}

impl Reading {
    /// How much slower this is than `other`, less `doubt` standard errors.
    pub(super) fn above(&self, other: &Self, doubt: f64) -> f64 {
        self.level - other.level - doubt * self.error.hypot(other.error)
    }

    /// Whether the requests that this had open beyond `fewer` mostly queued. At a full server,
    /// latency grows in step with them; at one with room, not at all. The line is drawn halfway.
    pub(super) fn queued_beyond(&self, fewer: &Self, doubt: f64) -> bool {
        self.above(fewer, doubt) > (self.open / fewer.open).ln().max(0.0) / 2.0
    }
}
