//! Each host's pace over time.

use std::{cmp::Reverse, collections::BTreeMap};

use askama::{Template, filters::HtmlSafe};
use cutline_core::pace::{Change, HostSample};
use jiff::{SignedDuration, Timestamp};

use crate::{
    parts::{FirstFew, Steps},
    words::{self, Count},
};

/// How many hosts are followed, and how many of those are drawn.
pub(super) const FOLLOWED: usize = 1000;
const DRAWN: usize = 8;
/// The most periods kept of a host; past it, neighbours are merged.
const PERIODS: usize = 240;

/// A card of charts for each of the busiest hosts.
#[derive(Debug, Default, Template)]
#[template(path = "site/pace.html")]
pub struct Pace {
    hosts: BTreeMap<String, Host>,
    pub(super) has_more_hosts: bool,
}

impl HtmlSafe for Pace {}

#[derive(Debug)]
pub(super) struct Host {
    pub(super) name: String,
    start: Timestamp,
    end: Timestamp,
    periods: Vec<Period>,
    /// A period shorter than this takes in the next.
    grain_ms: u64,
    changes: BTreeMap<&'static str, u64>,
}

/// Sums over a stretch of time.
#[derive(Debug, Clone, Copy, Default)]
struct Period {
    ms: u64,
    requests: u64,
    errors: u64,
    connections: u32,
    /// The requests that have a response time, and the sum of those times.
    timed: u64,
    latency_ms: f64,
}

impl Pace {
    /// Adds a sample. A host's samples must come oldest first.
    pub fn add(&mut self, sample: &HostSample) {
        if self.hosts.len() == FOLLOWED && !self.hosts.contains_key(&sample.host) {
            self.has_more_hosts = true;
            return;
        }
        self.hosts.entry(sample.host.clone()).or_insert_with(|| Host::new(sample)).add(sample);
    }

    pub(super) fn busiest(&self) -> FirstFew<&Host> {
        let mut hosts = Vec::from_iter(self.hosts.values());
        hosts.sort_by_cached_key(|host| Reverse(host.total().requests));
        FirstFew::new(hosts, DRAWN, |host| host)
    }
}

impl Host {
    fn new(first: &HostSample) -> Self {
        let period = SignedDuration::from_millis(first.period_ms.try_into().unwrap_or(0));
        Self {
            name: words::line(&first.host),
            start: first.at.checked_sub(period).unwrap_or(first.at),
            end: first.at,
            periods: Vec::new(),
            grain_ms: 0,
            changes: BTreeMap::new(),
        }
    }

    fn add(&mut self, sample: &HostSample) {
        self.end = sample.at;
        if let Some(change) = sample.change.and_then(describe) {
            *self.changes.entry(change).or_default() += 1;
        }
        self.push(Period::of(sample));
        if self.periods.len() > PERIODS {
            self.grain_ms = (self.total().ms * 2).div_ceil(PERIODS as u64);
            std::mem::take(&mut self.periods).into_iter().for_each(|period| self.push(period));
        }
    }

    fn push(&mut self, period: Period) {
        match self.periods.last_mut() {
            Some(last) if last.ms < self.grain_ms => *last = last.merge(period),
            _ => self.periods.push(period),
        }
    }

    fn total(&self) -> Period {
        self.periods.iter().copied().fold(Period::default(), Period::merge)
    }

    pub(super) fn summary(&self) -> String {
        let Period { ms, requests, errors, .. } = self.total();
        format!(
            "{} and {} in {} of crawling, from {} to {}.",
            Count(requests).noun("request"),
            Count(errors).noun("error"),
            words::duration(ms),
            words::moment(self.start),
            words::moment(self.end),
        )
    }

    pub(super) fn changes(&self) -> Vec<String> {
        self.changes.iter().map(|(what, &n)| format!("{what}: {}", Count(n).noun("time"))).collect()
    }

    pub(super) fn charts(&self) -> [Steps; 3] {
        let steps = |value: fn(&Period) -> Option<f64>| -> Vec<_> {
            self.periods.iter().map(|period| (period.ms, value(period))).collect()
        };
        [
            Steps::new("Requests a second", "", &steps(|it| Some(it.per_second(it.requests))))
                .with_trouble(&steps(|it| Some(it.per_second(it.errors)))),
            Steps::new("Mean response time", " ms", &steps(Period::latency)),
            Steps::new("Connections allowed", "", &steps(|it| Some(it.connections.into()))),
        ]
    }
}

impl Period {
    fn of(sample: &HostSample) -> Self {
        let timed = sample.latency_ms.map_or(0, |_| sample.requests.saturating_sub(sample.errors));
        Self {
            ms: sample.period_ms.max(1),
            requests: sample.requests.into(),
            errors: sample.errors.into(),
            connections: sample.connections,
            timed: timed.into(),
            latency_ms: sample.latency_ms.unwrap_or(0.0) * f64::from(timed),
        }
    }

    fn merge(self, next: Self) -> Self {
        Self {
            ms: self.ms + next.ms,
            requests: self.requests + next.requests,
            errors: self.errors + next.errors,
            connections: self.connections.max(next.connections),
            timed: self.timed + next.timed,
            latency_ms: self.latency_ms + next.latency_ms,
        }
    }

    fn per_second(&self, count: u64) -> f64 {
        count as f64 * 1000.0 / self.ms as f64
    }

    fn latency(&self) -> Option<f64> {
        (self.timed > 0).then(|| self.latency_ms / self.timed as f64)
    }
}

fn describe(change: Change) -> Option<&'static str> {
    Some(match change {
        Change::LatencyHeld => "Sped up, as answers stayed quick",
        Change::Recovering => "Sped up, as the host recovered",
        Change::LatencyRose => "Slowed down, as answers took longer",
        Change::NoGain => "Slowed down, as fewer connections did as much",
        Change::Errors => "Slowed down after errors",
        Change::Outage => "Paused, as request after request failed",
        Change::Refused => "Paused after a 429",
        Change::RetryAfter => "Paused for as long as the host asked",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_history_is_merged_and_loses_no_request() {
        let mut sample = HostSample::default();
        (sample.period_ms, sample.requests, sample.errors) = (5000, 7, 1);
        sample.latency_ms = Some(40.0);
        let mut host = Host::new(&sample);
        (0..50_000).for_each(|_| host.add(&sample));

        assert!((PERIODS / 4..=PERIODS).contains(&host.periods.len()));
        assert_eq!((host.total().requests, host.total().errors), (350_000, 50_000));
        assert!(host.periods.iter().all(|period| period.latency() == Some(40.0)));
    }
}
