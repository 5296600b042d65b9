//! A crawler with endless demand and a model of a server, on a simulated clock. Times are seconds.

use std::{
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

use crate::pace::{Ceiling, Outcome, Pace, Wait};

/// SplitMix64.
pub(super) struct Dice(pub(super) u64);

impl Dice {
    /// Uniform, above 0 and below 1.
    pub(super) fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((bits ^ (bits >> 31)) >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    /// A log-normal factor with median 1.
    pub(super) fn jitter(&mut self, sigma: f64) -> f64 {
        let normal = (-2.0 * self.unit().ln()).sqrt() * (std::f64::consts::TAU * self.unit()).cos();
        (sigma * normal).exp()
    }
}

/// Workers that serve requests in order of arrival.
#[derive(Default)]
pub(super) struct Workers(Vec<f64>);

impl Workers {
    /// The latency of a request that needs `service` from one of `count` workers.
    pub(super) fn serve(&mut self, count: usize, now: f64, service: f64) -> f64 {
        self.0.sort_by(|a, b| b.total_cmp(a));
        self.0.resize(count, now);
        let first_free = self.0.iter_mut().min_by(|a, b| a.total_cmp(b)).unwrap();
        *first_free = first_free.max(now) + service;
        *first_free - now
    }
}

pub(super) fn served(latency: f64) -> (f64, Outcome) {
    (latency, Outcome::Served(Duration::from_secs_f64(latency)))
}

pub(super) struct Sent {
    pub(super) at: f64,
    pub(super) latency: f64,
    pub(super) open: u32,
    pub(super) outcome: Outcome,
}

pub(super) struct Log(pub(super) Vec<Sent>);

/// Asks `server` for `seconds`. It is given the time and the request's number, and gives the time
/// until the end and the outcome.
pub(super) fn run(
    ceiling: Ceiling,
    seconds: f64,
    mut server: impl FnMut(f64, u64) -> (f64, Outcome),
) -> Log {
    let zero = Instant::now();
    let (mut now, mut pace) = (zero, Pace::new(ceiling, zero));
    let (mut open, mut log) = (BTreeMap::new(), Vec::new());
    while (now - zero).as_secs_f64() < seconds {
        match pace.start(now) {
            Ok(turn) => {
                let at = (now - zero).as_secs_f64();
                let (latency, outcome) = server(at, log.len() as u64);
                open.insert((now + Duration::from_secs_f64(latency), log.len()), (turn, outcome));
                assert!(open.len() <= ceiling.connections as usize);
                log.push(Sent { at, latency, open: pace.open(), outcome });
            }
            Err(Wait::Until(time))
                if open.first_key_value().is_none_or(|((end, _), _)| time < *end) =>
            {
                now = time;
            }
            Err(_) => {
                let ((end, _), (turn, outcome)) = open.pop_first().expect("a request to wait for");
                now = end;
                pace.finish(turn, outcome, now);
            }
        }
    }
    Log(log)
}

impl Log {
    pub(super) fn within(&self, span: Range<f64>) -> impl Iterator<Item = &Sent> {
        self.0.iter().filter(move |sent| span.contains(&sent.at))
    }

    /// Pages served a second.
    pub(super) fn rate(&self, span: Range<f64>) -> f64 {
        let served =
            self.within(span.clone()).filter(|sent| matches!(sent.outcome, Outcome::Served(_)));
        served.count() as f64 / (span.end - span.start)
    }

    pub(super) fn median_latency(&self, span: Range<f64>) -> f64 {
        let mut latencies: Vec<f64> = self.within(span).map(|sent| sent.latency).collect();
        latencies.sort_by(f64::total_cmp);
        latencies[latencies.len() / 2]
    }

    pub(super) fn mean_open(&self, span: Range<f64>) -> f64 {
        let open: Vec<f64> = self.within(span).map(|sent| sent.open.into()).collect();
        open.iter().sum::<f64>() / open.len() as f64
    }

    pub(super) fn refused(&self) -> usize {
        self.0.iter().filter(|sent| matches!(sent.outcome, Outcome::Refused(_))).count()
    }
}
