//! Runs the page's clock, and decides when the page has had its time.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::Visit;

/// The page time that is added while requests are open at the end, and how often.
const OVERTIME: (Duration, u32) = (Duration::from_millis(100), 5);
/// The tasks after which a clock that never finds the page idle moves on to the next timer.
const MAX_TASKS_PER_TICK: u32 = 1000;

impl Visit<'_> {
    pub(super) fn pause_clock(&self) {
        if !self.scope.options.real_time {
            self.tab.page.send("Emulation.setVirtualTimePolicy", json!({ "policy": "pause" }));
        }
    }

    /// Lets the page's clock run for `time`.
    pub(super) fn grant(&mut self, time: Duration) {
        if self.scope.options.real_time {
            self.time_up_at = Instant::now().checked_add(time);
            return;
        }
        let policy = json!({
            "policy": "pauseIfNetworkFetchesPending",
            "budget": time.as_millis().max(1) as f64,
            "maxVirtualTimeTaskStarvationCount": MAX_TASKS_PER_TICK,
        });
        self.tab.page.send("Emulation.setVirtualTimePolicy", policy);
    }

    pub(super) fn time_up(&mut self) {
        if std::mem::take(&mut self.traffic.navigation.moved) {
            self.grant(self.scope.options.page_time);
        } else if !self.traffic.is_idle()
            && (self.scope.options.real_time || self.overtimes < OVERTIME.1)
        {
            self.overtimes += 1;
            self.grant(OVERTIME.0);
        } else {
            self.settled = true;
        }
    }
}
