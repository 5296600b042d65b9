//! What one node may send to a host, and when the other nodes need to hear from it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use cutline_core::pace::Wait;
use tokio::sync::Notify;

use super::{Node, RENEWAL, record::Claim, tender::Tender};
use crate::gate::host::{Host, State};

/// A rest that has grown by less than this is not worth a write.
const SLACK: Duration = Duration::from_millis(50);

pub(in crate::gate) struct Reservation {
    node: Arc<Node>,
    key: String,
    /// Wakes the task that tends the host's record, while there is one.
    pub(super) tender: Option<Arc<Notify>>,
    pub(super) valid_until: Option<Instant>,
    /// The first start that the rate allows after those of other nodes.
    pub(super) not_before: Option<Instant>,
    /// How many more requests may be sent, if other nodes are waiting.
    pub(super) batch: Option<u32>,
    pub(in crate::gate) open_elsewhere: u32,
    /// Requests that have their turn and are not sent yet.
    pub(in crate::gate) unsent: u32,
    /// Whether any was sent since the record was last written.
    pub(super) has_sent: bool,
    /// The claim in the record, and how long that has the host left alone.
    pub(super) told: (Claim, Option<Instant>),
}

impl Reservation {
    pub(in crate::gate) fn new(node: &Arc<Node>, host: &str, loopback: bool) -> Self {
        Self {
            node: Arc::clone(node),
            key: if loopback { format!("{host}/loopback") } else { host.to_owned() },
            tender: None,
            valid_until: None,
            not_before: None,
            batch: None,
            open_elsewhere: 0,
            unsent: 0,
            has_sent: false,
            told: Default::default(),
        }
    }

    pub(in crate::gate) fn is_valid(&self, now: Instant) -> bool {
        self.valid_until.is_some_and(|until| now < until)
    }

    /// Whether one more request may be given its turn.
    pub(in crate::gate) fn permit(&self, now: Instant) -> Result<(), Wait> {
        if !self.is_valid(now) || self.batch.is_some_and(|left| self.unsent >= left) {
            return Err(Wait::ForRequest);
        }
        self.not_before.filter(|start| *start > now).map_or(Ok(()), |start| Err(Wait::Until(start)))
    }
}

impl State {
    pub(super) fn reservation(&mut self) -> &mut Reservation {
        self.reservation.as_mut().expect("only a shared host is tended")
    }

    pub(super) fn claim(&self) -> Claim {
        let waiting = self.queue.lanes().iter().filter(|lane| !lane.is_empty());
        let waiting = waiting.map(|lane| (lane.client.clone(), lane.is_urgent(self.queue.level)));
        Claim { open: self.pace.open(), waiting: waiting.collect() }
    }

    /// Whether it has a reservation that it is still making use of.
    pub(super) fn is_in_batch(&self, now: Instant) -> bool {
        self.reservation.as_ref().is_some_and(|own| {
            own.is_valid(now)
                && (own.unsent > 0 || (own.batch != Some(0) && self.queue.is_ready(now)))
        })
    }

    /// The end of a hold, a delay or a gap that is too long to be left to the next renewal.
    pub(super) fn long_rest(&self, now: Instant) -> Option<Instant> {
        let delays = self.queue.lanes().iter().filter_map(|lane| lane.delayed_until(now));
        let hold = self.pace.held_for(now).map(|hold| now + hold);
        delays.chain(hold).chain(self.sent.next()).max().filter(|until| *until > now + RENEWAL)
    }
}

/// Counts a request that is being sent.
pub(in crate::gate) fn count_sent(host: &Arc<Host>, state: &mut State, now: Instant) {
    let Some(own) = &mut state.reservation else { return };
    own.unsent -= 1;
    own.has_sent = true;
    own.batch = own.batch.map(|left| left.saturating_sub(1));
    review(host, state, now);
}

/// Has the record written now, if something has changed that other nodes could be waiting for.
pub(in crate::gate) fn review(host: &Arc<Host>, state: &mut State, now: Instant) {
    let Some(own) = &state.reservation else { return };
    let is_yielding = !own.is_valid(now) || (own.batch.is_some() && !state.is_in_batch(now));
    let is_news = (is_yielding && (own.has_sent || state.claim() != own.told.0))
        || state.long_rest(now) > own.told.1.map(|until| until + SLACK);
    if !is_news {
        return;
    }
    if let Some(tender) = &own.tender {
        tender.notify_one();
    } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        let tender = Tender::new(Arc::clone(host), Arc::clone(&own.node), own.key.clone());
        state.reservation().tender = Some(tender.waker());
        runtime.spawn(tender.run());
    }
}
