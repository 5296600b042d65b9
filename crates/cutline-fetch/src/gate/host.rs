//! One host's pace, with the requests that wait for it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use cutline_core::pace::{Ceiling, HostState, Outcome, Pace, Spacing, Turn, Wait};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Semaphore, oneshot};

use super::{
    Held, Ticket,
    local::History,
    queue::{Next, Queue},
};

pub(super) struct Host {
    name: String,
    history: Arc<History>,
    /// The host's claim on one of the reserved sockets.
    pub(super) reserve: Arc<Semaphore>,
    state: Mutex<State>,
}

struct State {
    pace: Pace,
    queue: Queue<Waiter>,
    /// The earliest time for which a task is waiting to admit more.
    alarm: Option<Instant>,
    /// Keeps the rate among requests that something else delayed after their turn began.
    sent: Spacing,
}

struct Waiter {
    max_hold: Duration,
    reply: oneshot::Sender<Result<Slot, Held>>,
}

/// A turn at a host, which ends when this is dropped.
pub(super) struct Slot {
    host: Arc<Host>,
    turn: Option<Turn>,
    pub(super) outcome: Outcome,
}

impl Host {
    pub(super) fn new(name: &str, ceiling: Ceiling, history: Arc<History>) -> Self {
        let pace = Pace::new(ceiling, Instant::now());
        let state = State { pace, queue: Queue::new(), alarm: None, sent: Spacing::default() };
        Self {
            name: name.to_owned(),
            history,
            reserve: Arc::new(Semaphore::new(1)),
            state: Mutex::new(state),
        }
    }

    pub(super) async fn enter(self: &Arc<Self>, ticket: &Ticket<'_>) -> Result<Slot, Held> {
        let (reply, admitted) = oneshot::channel();
        {
            let mut state = self.state.lock();
            let now = Instant::now();
            if let Some(hold) = state.pace.held_for(now).filter(|hold| *hold > ticket.max_hold) {
                return Err(Held(hold));
            }
            let waiter = Waiter { max_hold: ticket.max_hold, reply };
            state.queue.push(ticket.client, ticket.crawl_delay, ticket.urgent, waiter);
            self.admit(state, now);
        }
        admitted.await.unwrap_or(Err(Held(Duration::ZERO)))
    }

    /// Starts as many waiters as the pace allows, and sets the alarm if time alone holds the next.
    fn admit<'a>(self: &'a Arc<Self>, mut state: MutexGuard<'a, State>, now: Instant) {
        let until = loop {
            let lane = match state.queue.next(now, |waiter| waiter.reply.is_closed()) {
                Next::Nobody => return,
                Next::At(until) => break until,
                Next::Lane(lane) => lane,
            };
            let turn = match state.pace.start(now) {
                Ok(turn) => turn,
                Err(Wait::ForRequest) => return,
                Err(Wait::Until(until)) => break until,
            };
            let slot = Slot { host: self.clone(), turn: Some(turn), outcome: Outcome::Abandoned };
            let waiter = state.queue.pop(lane, now);
            // A slot that nobody takes is dropped here, and that needs the lock.
            MutexGuard::unlocked(&mut state, || {
                drop(waiter.map(|waiter| waiter.reply.send(Ok(slot))));
            });
        };
        // Outside a runtime, nothing is waiting any more.
        if state.alarm.is_none_or(|alarm| until < alarm)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            state.alarm = Some(until);
            drop(state);
            let host = Arc::downgrade(self);
            runtime.spawn(async move {
                tokio::time::sleep_until(until.into()).await;
                if let Some(host) = host.upgrade() {
                    let mut state = host.state.lock();
                    state.alarm.take_if(|alarm| *alarm == until);
                    host.admit(state, Instant::now());
                }
            });
        }
    }

    /// Waits until a request whose turn has begun may be sent. False if the host has been held since.
    pub(super) async fn clear_to_send(&self) -> bool {
        let now = Instant::now();
        let start = {
            let mut state = self.state.lock();
            if state.pace.held_for(now).is_some() {
                return false;
            }
            state.pace.rate().map_or(now, |rate| state.sent.reserve(rate, now))
        };
        if start == now {
            return true;
        }
        tokio::time::sleep_until(start.into()).await;
        self.state.lock().pace.held_for(Instant::now()).is_none()
    }

    /// Whether forgetting the host now would break a promise made to it.
    pub(super) fn is_resting(&self, now: Instant) -> bool {
        let state = self.state.lock();
        state.pace.held_for(now).is_some() || state.queue.is_delaying(now)
    }

    /// Records what has not been sampled yet, if nothing more is coming.
    pub(super) fn flush(&self, now: Instant, clock: Timestamp) {
        let mut state = self.state.lock();
        if state.pace.open() == 0 && state.queue.is_empty() {
            self.history.record(state.pace.sample(&self.name, now, clock));
        }
    }

    pub(super) fn state(&self, now: Instant, clock: Timestamp) -> HostState {
        self.state.lock().pace.state(&self.name, now, clock)
    }

    pub(super) fn restore(&self, saved: &HostState) {
        self.state.lock().pace.restore(saved, Instant::now(), Timestamp::now());
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let Some(turn) = self.turn.take() else { return };
        let host = &self.host;
        let mut state = host.state.lock();
        let now = Instant::now();
        state.pace.finish(turn, self.outcome, now);
        if state.pace.sample_due(now) {
            host.history.record(state.pace.sample(&host.name, now, Timestamp::now()));
        }
        if let Some(hold) = state.pace.held_for(now) {
            for waiter in state.queue.extract(|waiter| waiter.max_hold < hold) {
                let _ = waiter.reply.send(Err(Held(hold)));
            }
        }
        host.admit(state, now);
    }
}
