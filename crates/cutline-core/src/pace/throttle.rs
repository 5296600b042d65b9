//! The rate of a host that refuses again and again.
//!
//! Fewer connections do nothing for a quick server that counts requests a second. One refusal may
//! be an incident; a second soon after sets a rate below the one that was reached, which then creeps
//! back up and is at last lifted.

use std::time::{Duration, Instant};

/// Refusals closer together than this are taken for a rate limit.
const RELATED: Duration = Duration::from_secs(120);
/// The share of the rate reached that is kept.
const CUT: f64 = 0.7;
/// Requests a second below which no host is throttled.
const SLOWEST: f64 = 0.1;
/// The rate rises at most this often.
const STEP_PERIOD: Duration = Duration::from_secs(2);
/// The rise of a step, at first and after [`CALM`] without a refusal.
const STEPS: (f64, f64) = (1.04, 1.3);
const CALM: Duration = Duration::from_secs(30);
/// At this many times the rate that was set, the throttle is lifted.
const LIFT: f64 = 20.0;

#[derive(Debug, Default)]
pub(super) struct Throttle {
    limit: Option<Limit>,
    /// The first answer since the last refusal, and how many there have been.
    run: Option<(Instant, u32)>,
    refused_before: bool,
}

#[derive(Debug)]
struct Limit {
    rate: f64,
    lifted_at: f64,
    stepped: Instant,
}

impl Throttle {
    pub(super) fn rate(&self) -> Option<f64> {
        self.limit.as_ref().map(|limit| limit.rate)
    }

    pub(super) fn resume(&mut self, rate: Option<f64>, now: Instant) {
        self.refused_before |= rate.is_some();
        let rate = rate.map(|rate| rate.max(SLOWEST));
        self.limit = rate.map(|rate| Limit { rate, lifted_at: rate * LIFT, stepped: now });
    }

    pub(super) fn refused(&mut self, now: Instant) {
        let repeated = std::mem::replace(&mut self.refused_before, true);
        let Some((since, answers)) = self.run.take() else { return };
        let run = now.saturating_duration_since(since);
        if repeated && run < RELATED {
            let reached = f64::from(answers) / run.as_secs_f64().max(1.0);
            self.resume(Some(self.rate().unwrap_or(reached) * CUT), now);
        }
    }

    /// Counts an answer, and says whether that lifted the throttle.
    pub(super) fn answered(&mut self, now: Instant) -> bool {
        let (since, answers) = self.run.get_or_insert((now, 0));
        *answers = answers.saturating_add(1);
        let Some(limit) = &mut self.limit else { return false };
        if now >= limit.stepped.max(*since) + STEP_PERIOD {
            limit.rate *= if now < *since + CALM { STEPS.0 } else { STEPS.1 };
            limit.stepped = now;
        }
        self.limit.take_if(|limit| limit.rate >= limit.lifted_at).is_some()
    }
}
