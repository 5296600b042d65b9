//! Latency as a measurement with an error.
//!
//! It is averaged as a logarithm, so that one slow page among quick ones weighs little and
//! differences are ratios.

use std::{
    f64::consts::SQRT_2,
    time::{Duration, Instant},
};

/// Anything quicker counts as this. Below it, our own scheduling is most of what a clock sees.
pub(super) const FLOOR: Duration = Duration::from_millis(10);
/// A level up to this (13 ms) is a quick host and a few stalls of our own.
const NEAR_FLOOR: f64 = 0.26;

/// A window holds at least this many answers, and two for each connection.
const FEWEST: u32 = 12;
/// It stays open for more while its error is above [`PRECISE`], up to this many times as long.
const PATIENCE: u32 = 3;
const PRECISE: f64 = 0.04;
/// It lasts at least this long, so that one stall of ours cannot fill it.
const SHORTEST: Duration = Duration::from_millis(250);

/// The weight of the latest window in the host's usual variance.
const VARIANCE_WEIGHT: f64 = 0.25;

/// Collects the answers under one limit.
#[derive(Debug, Default)]
pub(super) struct Window {
    sums: Sums,
    /// A window can be even by luck, so its error is never taken to be less than usual.
    usual_variance: f64,
}

#[derive(Debug, Default)]
struct Sums {
    opened: Option<Instant>,
    count: u32,
    levels: f64,
    last: Option<f64>,
    /// Squared steps from each level to the next. Unlike distances from the mean, they show the
    /// noise alone when the level shifts within the window.
    steps: f64,
    open: f64,
}

/// What a window found.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    /// The mean of ln(latency / [`FLOOR`]).
    pub(super) level: f64,
    /// The standard error of `level`.
    pub(super) error: f64,
    variance: f64,
    /// How many requests were open, on average, when one started.
    pub(super) open: f64,
}

impl Window {
    pub(super) fn add(&mut self, latency: Duration, open: u32, now: Instant) {
        let level = if latency > FLOOR { latency.div_duration_f64(FLOOR).ln() } else { 0.0 };
        let sums = &mut self.sums;
        sums.opened.get_or_insert(now);
        sums.count += 1;
        sums.levels += level;
        sums.steps += sums.last.replace(level).map_or(0.0, |last| (level - last).powi(2));
        sums.open += f64::from(open);
    }

    pub(super) fn clear(&mut self) {
        self.sums = Sums::default();
    }

    /// Gives the reading and starts afresh, once there are answers enough. With `hurry`, answers that
    /// all came within [`FLOOR`] need not last.
    pub(super) fn close(&mut self, limit: u32, hurry: bool, now: Instant) -> Option<Reading> {
        let sums = &self.sums;
        let enough = FEWEST.max(limit.saturating_mul(2));
        let lasted = now >= sums.opened? + SHORTEST || (hurry && sums.levels == 0.0);
        if sums.count < enough || !lasted {
            return None;
        }
        let count = f64::from(sums.count);
        let variance = sums.steps / (2.0 * (count - 1.0));
        let error = (variance.max(self.usual_variance) / count).sqrt();
        if error > PRECISE && sums.count / PATIENCE < enough {
            return None;
        }
        let reading =
            Reading { level: sums.levels / count, error, variance, open: sums.open / count };
        self.clear();
        Some(reading)
    }

    /// Takes the noise of `reading` for the host's own.
    pub(super) fn learn(&mut self, reading: Reading) {
        self.usual_variance += (reading.variance - self.usual_variance) * VARIANCE_WEIGHT;
    }
}

impl Reading {
    /// How much slower this is than `other`, less `doubt` standard errors. Queueing makes noise of
    /// its own, which must not excuse it, so both are taken to be as precise as the better one.
    pub(super) fn above(&self, other: &Self, doubt: f64) -> f64 {
        self.level - other.level - doubt * SQRT_2 * self.error.min(other.error)
    }

    /// Whether the requests that this had open beyond `fewer` queued. At a full server,
    /// latency grows in step with them; at one with room, not at all. The line is at a third.
    pub(super) fn queued_beyond(&self, fewer: &Self, doubt: f64) -> bool {
        self.level > NEAR_FLOOR
            && self.above(fewer, doubt) > (self.open / fewer.open).ln().max(0.0) / 3.0
    }
}
