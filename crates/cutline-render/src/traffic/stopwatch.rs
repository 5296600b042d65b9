//! Time that leaves out the wait for a host's pace.

use std::time::Duration;

use cutline_fetch::WaitClock;
use tokio::time::{Instant, sleep};

#[derive(Clone)]
pub(crate) struct Stopwatch {
    pub(super) clock: WaitClock,
    started: Instant,
    waited_before: Duration,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self { clock: WaitClock::default(), started: Instant::now(), waited_before: Duration::ZERO }
    }

    /// One that starts now, and stands still whenever this one does.
    pub(super) fn lap(&self) -> Self {
        let waited_before = self.clock.waited();
        Self { clock: self.clock.clone(), started: Instant::now(), waited_before }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn waited(&self) -> Duration {
        self.clock.waited().saturating_sub(self.waited_before)
    }

    pub(crate) fn used(&self) -> Duration {
        self.elapsed().saturating_sub(self.waited())
    }

    /// Ends once `time` is used.
    pub(super) async fn run_out(&self, time: Duration) {
        while let Some(left) = time.checked_sub(self.used()) {
            sleep(left.max(Duration::from_millis(20))).await;
        }
    }
}
