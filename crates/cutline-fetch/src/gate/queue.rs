//! The requests that wait for one host, in fair order.
//!
//! Each client has a lane. A turn costs a lane the inverse of its share, and the lane that has spent
//! least goes next, so busy clients are served in proportion and an idle one saves nothing up.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use cutline_core::Client;

/// The most turns that a client pays back for its urgent requests.
const MAX_DEBT: f64 = 100.0;

pub(super) struct Queue<T> {
    lanes: Vec<Lane<T>>,
    /// What the lane that went last had spent.
    level: f64,
}

struct Lane<T> {
    client: String,
    cost: f64,
    spent: f64,
    /// The client's `Crawl-delay`, and its last start under one.
    delay: Option<Duration>,
    started: Option<Instant>,
    urgent: VecDeque<T>,
    bulk: VecDeque<T>,
}

/// Who is next.
pub(super) enum Next {
    Nobody,
    /// Every waiting client is within its `Crawl-delay` until then.
    At(Instant),
    Lane(usize),
}

impl<T> Lane<T> {
    fn is_empty(&self) -> bool {
        self.urgent.is_empty() && self.bulk.is_empty()
    }

    fn delayed_until(&self, now: Instant) -> Option<Instant> {
        Some(self.started? + self.delay?).filter(|until| *until > now)
    }
}

impl<T> Queue<T> {
    pub(super) fn new() -> Self {
        Self { lanes: Vec::new(), level: 0.0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lanes.iter().all(Lane::is_empty)
    }

    /// Whether any client is within its `Crawl-delay`.
    pub(super) fn is_delaying(&self, now: Instant) -> bool {
        self.lanes.iter().any(|lane| lane.delayed_until(now).is_some())
    }

    pub(super) fn push(
        &mut self,
        client: &Client,
        delay: Option<Duration>,
        urgent: bool,
        waiter: T,
    ) {
        let at =
            self.lanes.iter().position(|lane| lane.client == client.name).unwrap_or_else(|| {
                self.lanes.reserve_exact(1);
                self.lanes.push(Lane {
                    client: client.name.clone(),
                    cost: f64::from(client.share.max(1)).recip(),
                    spent: 0.0,
                    delay: None,
                    started: None,
                    urgent: VecDeque::new(),
                    bulk: VecDeque::new(),
                });
                self.lanes.len() - 1
            });
        let lane = &mut self.lanes[at];
        if lane.is_empty() {
            lane.spent = lane.spent.max(self.level);
            lane.delay = delay;
        }
        // The origins of one host may ask for different delays.
        lane.delay = lane.delay.max(delay);
        if urgent { &mut lane.urgent } else { &mut lane.bulk }.push_back(waiter);
    }

    /// Drops the waiters at the front that are `gone`, and picks a lane.
    pub(super) fn next(&mut self, now: Instant, gone: impl Fn(&T) -> bool) -> Next {
        for waiters in self.lanes.iter_mut().flat_map(|lane| [&mut lane.urgent, &mut lane.bulk]) {
            while waiters.pop_front_if(|waiter| gone(waiter)).is_some() {}
        }
        let waiting = || self.lanes.iter().enumerate().filter(|(_, lane)| !lane.is_empty());
        let ready = waiting().filter(|(_, lane)| lane.delayed_until(now).is_none());
        let first = ready.min_by(|(_, a), (_, b)| {
            a.urgent.is_empty().cmp(&b.urgent.is_empty()).then(a.spent.total_cmp(&b.spent))
        });
        match first {
            Some((at, _)) => Next::Lane(at),
            None => waiting()
                .filter_map(|(_, lane)| lane.delayed_until(now))
                .min()
                .map_or(Next::Nobody, Next::At),
        }
    }

    /// Takes the first waiter of the lane that [`Self::next`] picked.
    pub(super) fn pop(&mut self, lane: usize, now: Instant) -> Option<T> {
        let lane = &mut self.lanes[lane];
        // An urgent request goes out of turn, which must not cost the others their place.
        if lane.urgent.is_empty() {
            self.level = lane.spent;
        }
        lane.spent = (lane.spent + lane.cost).min(self.level + MAX_DEBT);
        lane.started = lane.delay.map(|_| now);
        lane.urgent.pop_front().or_else(|| lane.bulk.pop_front())
    }

    /// Takes out the waiters that pass `test`.
    pub(super) fn extract(&mut self, test: impl Fn(&T) -> bool) -> Vec<T> {
        let mut taken = Vec::new();
        for waiters in self.lanes.iter_mut().flat_map(|lane| [&mut lane.urgent, &mut lane.bulk]) {
            let (out, kept): (VecDeque<T>, _) = waiters.drain(..).partition(&test);
            taken.extend(out);
            *waiters = kept;
        }
        taken
    }
}
