//! Which task starts next.
//!
//! 1. A lane is one client's work on one origin. Lanes take turns, so none holds up another.
//! 2. A lane has no more visits open than its host could ever serve, and fewer when many lanes are
//!    busy; the fetcher's gate decides when each is sent.
//! 3. A lane that must wait, for its host or for a retry, holds no visit open while it does.
//! 4. Memory is bounded: tasks are leased a few at a time, and lanes that feed the renderer stop
//!    while its backlog is full.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap, HashMap, VecDeque},
    sync::Arc,
};

use cutline_core::{
    Client,
    record::{Cause, Role},
};
use cutline_store::catalogue::{LaneId, Lease, Task};
use jiff::Timestamp;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::health::Health;

/// The most visits open at once, renders apart.
const MAX_OPEN: usize = 4096;
/// The most tasks leased ahead for one lane, and roughly for all.
const LANE_LEASE: usize = 256;
const TOTAL_LEASE: usize = 32_768;
/// The bytes of pages that may wait for a browser.
const RENDER_BACKLOG: usize = 128 << 20;

pub(super) struct Lane {
    pub(super) client: Arc<Client>,
    pub(super) health: Health,
    /// Why its host was given up on, if it was; `dropped` then ends its open visits.
    pub(super) given_up: Option<(Cause, String)>,
    pub(super) dropped: CancellationToken,
    ceiling: usize,
    ready: VecDeque<Arc<Task>>,
    open: usize,
    rendering: usize,
    /// When the catalogue has more for it; `None` until it is stirred.
    more_at: Option<Instant>,
    paused_until: Option<Instant>,
    has_turn: bool,
}

#[derive(Default)]
pub(super) struct Lanes {
    lanes: HashMap<LaneId, Lane>,
    /// Lanes that may be able to start a task.
    turns: VecDeque<LaneId>,
    /// Lanes that wait for room in the renderer's backlog, or in their client's budget.
    parked: BTreeSet<LaneId>,
    /// Lanes that have room for more tasks and may get some.
    hungry: BTreeSet<LaneId>,
    alarms: BinaryHeap<Reverse<(Instant, LaneId)>>,
    /// The pages that each client may still fetch, if that is limited.
    budgets: HashMap<String, u64>,
    open: usize,
    /// Lanes with a visit open.
    busy: usize,
    backlog: usize,
}

impl Lanes {
    pub(super) fn new(clients: &[Arc<Client>], max_pages: Option<u64>) -> Self {
        let budgets = clients.iter().filter_map(|client| Some((client.name.clone(), max_pages?)));
        Self { budgets: budgets.collect(), ..Self::default() }
    }

    pub(super) fn get(&mut self, id: LaneId) -> &mut Lane {
        self.lanes.get_mut(&id).expect("a lane is stirred before it has tasks")
    }

    /// Notes that the catalogue may have tasks for a lane; `new` gives a new one's client and ceiling.
    pub(super) fn stir(&mut self, id: LaneId, new: impl FnOnce() -> (Arc<Client>, u32)) {
        let lane = self.lanes.entry(id).or_insert_with(|| {
            let (client, ceiling) = new();
            Lane {
                client,
                health: Health::default(),
                given_up: None,
                dropped: CancellationToken::new(),
                ceiling: ceiling as usize,
                ready: VecDeque::new(),
                open: 0,
                rendering: 0,
                more_at: None,
                paused_until: None,
                has_turn: false,
            }
        });
        lane.more_at = Some(Instant::now());
        self.review(id);
    }

    pub(super) fn fill(&mut self, Lease { lane: id, tasks, more_at, .. }: Lease) {
        let wait =
            more_at.map(|at| Timestamp::now().duration_until(at).try_into().unwrap_or_default());
        let lane = self.get(id);
        lane.ready.extend(tasks.into_iter().map(Arc::new));
        lane.more_at = wait.map(|wait: std::time::Duration| Instant::now() + wait);
        if let Some(at) = lane.more_at.filter(|_| wait.is_some_and(|wait| !wait.is_zero())) {
            self.alarms.push(Reverse((at, id)));
        }
        self.hungry.remove(&id);
        self.review(id);
    }

    pub(super) fn is_hungry(&self) -> bool {
        !self.hungry.is_empty() && self.turns.len() < MAX_OPEN
    }

    /// How many tasks each hungry lane has room for.
    pub(super) fn take_wants(&mut self) -> Vec<(LaneId, usize)> {
        let each = (TOTAL_LEASE / (self.busy + self.hungry.len()).max(1)).clamp(4, LANE_LEASE);
        let room = MAX_OPEN.saturating_sub(self.turns.len());
        std::iter::from_fn(|| self.hungry.pop_first()).take(room).map(|id| (id, each)).collect()
    }

    /// The next task that may start, which then counts as open.
    pub(super) fn next(&mut self) -> Option<Arc<Task>> {
        while self.open < MAX_OPEN {
            let id = self.turns.pop_front()?;
            let share = (MAX_OPEN / self.busy.max(1)).max(2);
            let lane = self.lanes.get_mut(&id)?;
            lane.has_turn = false;
            if lane.open >= share.min(lane.ceiling + 1) || lane.paused_until.is_some() {
                continue;
            }
            let is_page = lane.ready.front().is_some_and(|task| task.trail.role != Role::Sitemap);
            let budget = self.budgets.get_mut(&lane.client.name);
            if budget.as_deref() == Some(&0)
                || (lane.rendering > 0 && self.backlog > RENDER_BACKLOG)
            {
                self.parked.insert(id);
                continue;
            }
            let Some(task) = lane.ready.pop_front() else { continue };
            budget.into_iter().for_each(|budget| *budget -= u64::from(is_page));
            self.busy += usize::from(lane.open == 0);
            self.open += 1;
            lane.open += 1;
            self.review(id);
            return Some(task);
        }
        None
    }

    /// Ends the open half of a visit. One that fetched no page gives its client's budget back.
    pub(super) fn close(&mut self, task: &Task, fetched: bool) {
        let lane = self.get(task.lane.id);
        lane.open -= 1;
        self.busy -= usize::from(lane.open == 0);
        self.open -= 1;
        if let Some(budget) = self.budgets.get_mut(&*task.lane.client).filter(|_| !fetched) {
            *budget += u64::from(task.trail.role != Role::Sitemap);
            self.unpark();
        }
        self.review(task.lane.id);
    }

    /// Whether a lane has run out of tasks, so that what it found should reach the catalogue now.
    pub(super) fn is_dry(&mut self, id: LaneId) -> bool {
        self.get(id).ready.is_empty()
    }

    /// Puts a task back at the head of its lane, and rests the lane until `until`.
    pub(super) fn pause(&mut self, task: Arc<Task>, until: Instant) {
        let id = task.lane.id;
        let lane = self.get(id);
        lane.ready.push_front(task);
        if lane.paused_until.is_none_or(|earlier| earlier < until) {
            lane.paused_until = Some(until);
            self.alarms.push(Reverse((until, id)));
        }
    }

    /// Gives a lane's host up: its tasks still come by, to be recorded as failed.
    pub(super) fn give_up(&mut self, id: LaneId, cause: Cause, reason: String) {
        let lane = self.get(id);
        lane.given_up.get_or_insert((cause, reason));
        lane.dropped.cancel();
        lane.paused_until = None;
        lane.more_at = Some(Instant::now());
        self.review(id);
    }

    pub(super) fn is_given_up(&self, id: LaneId) -> bool {
        self.lanes.get(&id).is_some_and(|lane| lane.given_up.is_some())
    }

    pub(super) fn start_render(&mut self, id: LaneId, weight: usize) {
        self.get(id).rendering += 1;
        self.backlog += weight;
    }

    pub(super) fn end_render(&mut self, id: LaneId, weight: usize) {
        self.get(id).rendering -= 1;
        self.backlog -= weight;
        self.unpark();
    }

    /// When [`Self::wake`] next has something to do.
    pub(super) fn next_alarm(&self) -> Option<Instant> {
        self.alarms.peek().map(|Reverse((at, _))| *at)
    }

    pub(super) fn wake(&mut self, now: Instant) {
        while let Some(&Reverse((_, id))) = self.alarms.peek().filter(|Reverse((at, _))| *at <= now)
        {
            self.alarms.pop();
            self.get(id).paused_until.take_if(|until| *until <= now);
            self.review(id);
        }
    }

    /// With no visit open, whether no lane could ever start another.
    pub(super) fn are_spent(&self) -> bool {
        self.lanes.values().all(|lane| {
            (lane.ready.is_empty() && lane.more_at.is_none())
                || self.budgets.get(&lane.client.name) == Some(&0)
        })
    }

    fn unpark(&mut self) {
        while let Some(id) = self.parked.pop_first() {
            self.review(id);
        }
    }

    /// Gives a lane a turn if it has tasks, and asks for more if it is running low.
    fn review(&mut self, id: LaneId) {
        let Some(lane) = self.lanes.get_mut(&id) else { return };
        if !lane.ready.is_empty() && !lane.has_turn {
            lane.has_turn = true;
            self.turns.push_back(id);
        }
        let low = (MAX_OPEN / self.busy.max(1)).min(lane.ceiling).min(LANE_LEASE / 4);
        if lane.ready.len() <= low && lane.more_at.is_some_and(|at| at <= Instant::now()) {
            self.hungry.insert(id);
        }
    }
}
