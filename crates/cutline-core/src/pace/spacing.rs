//! Even gaps between starts.

use std::time::{Duration, Instant};

/// Above this rate a timer's lateness is a real share of each gap, so it is made up for.
const BRISK_RATE: f64 = 10.0;

/// The most lateness that is made up for: half a percent of a two-second window.
const CATCH_UP: Duration = Duration::from_millis(10);

/// No rate makes a gap longer than this.
const LONGEST_GAP: Duration = Duration::from_secs(24 * 3600);

/// Spreads starts evenly, so that a rate holds over short windows too: idle time earns no burst.
#[derive(Debug, Default)]
pub struct Spacing {
    next: Option<Instant>,
}

impl Spacing {
    /// The earliest time for the next start; `None` before the first.
    pub fn next(&self) -> Option<Instant> {
        self.next
    }

    /// Takes the next start at `rate` a second, and gives its time: `now` or later.
    pub fn reserve(&mut self, rate: f64, now: Instant) -> Instant {
        let earliest = now.checked_sub(CATCH_UP).filter(|_| rate > BRISK_RATE).unwrap_or(now);
        let start = self.next.map_or(now, |next| next.max(earliest));
        let gap = Duration::try_from_secs_f64(rate.recip()).unwrap_or(LONGEST_GAP);
        self.next = Some(start + gap.min(LONGEST_GAP));
        start.max(now)
    }
}
