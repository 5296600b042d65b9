//! The loop that moves work between the catalogue, the lanes and the visits.
//!
//! It owns all the crawl's changing state and does no work of its own. At most one exchange with
//! the catalogue is under way, and reports gather while it is, so batches grow with the load.

mod health;
mod lanes;

use std::{mem, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use cutline_core::{
    Client,
    record::{Cause, Role},
};
use cutline_fetch::Fetcher;
use cutline_store::{
    Page, StoreError,
    catalogue::{Batch, Catalogue, CrawlId, Lane, Outcome, Reply, Report},
    cluster::Note,
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, OptionFuture},
};
use jiff::Timestamp;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until},
};

use self::{
    health::{Fault, Next},
    lanes::Lanes,
};
use crate::{
    CrawlHandle, CrawlOptions, Ending, Progress,
    remote::{self, Desk},
    visit::{Done, Setback, Step, Visit, Visitor},
};

/// How often work is made durable: the most that a crash makes a crawl do again.
const CHECKPOINT: Duration = Duration::from_secs(1);
/// How many reports are worth an exchange, and how many bytes of them stop new visits.
const BATCH: usize = 128;
const BATCH_BYTES: usize = 16 << 20;
/// The least time between a worker's exchanges, each of which is an object in the archive.
const DESK_GAP: Duration = Duration::from_millis(100);

pub(crate) struct Engine {
    pub(crate) catalogue: Arc<dyn Catalogue>,
    pub(crate) crawl: CrawlId,
    /// What a worker exchanges with, in place of the catalogue. With one, the engine runs until it
    /// is stopped, and leaves its renders to others.
    pub(crate) desk: Option<Arc<dyn Desk>>,
    pub(crate) visitor: Arc<Visitor>,
    pub(crate) fetcher: Fetcher,
    pub(crate) options: CrawlOptions,
    pub(crate) handle: CrawlHandle,
}

/// A half of a visit that ended.
enum Event {
    Fetched(Visit, Step),
    /// Its lane was given up before it got an answer.
    Dropped(Visit),
    Rendered(Visit, usize, Done),
}

struct Run<'a> {
    engine: &'a Engine,
    lanes: Lanes,
    visits: JoinSet<Event>,
    batch: Batch,
    /// One for each report in the batch, if there is a desk.
    notes: Vec<Note>,
    batch_bytes: usize,
    /// Whether a lane is waiting on the batch.
    is_urgent: bool,
    progress: Progress,
}

impl Engine {
    /// Works until there is nothing left, and leaves every outcome with the catalogue.
    pub(crate) async fn run(&self, resumed: Vec<Lane>, first: Batch) -> Result<Ending, StoreError> {
        let lanes = Lanes::new(&self.options.clients, self.options.max_pages);
        let (visits, progress) = (JoinSet::new(), Progress::default());
        let mut run = Run {
            engine: self,
            lanes,
            visits,
            batch: first,
            notes: Vec::new(),
            batch_bytes: 0,
            is_urgent: true,
            progress,
        };
        resumed.iter().for_each(|lane| run.stir(lane));

        let mut exchange: Option<BoxFuture<'_, Result<Reply, StoreError>>> = None;
        let mut checkpoint_at = Instant::now() + CHECKPOINT;
        let mut revisit_at = Instant::now();
        let mut rest_until = None;
        let mut alarm = std::pin::pin!(sleep_until(checkpoint_at));
        let mut stop = std::pin::pin!(self.handle.stopped());
        let is_stopped = loop {
            run.start_visits();
            if exchange.is_none() && rest_until.is_none() && run.wants_exchange() {
                let batch = run.take_batch();
                exchange = Some(run.exchange(batch));
                rest_until = self.desk.as_ref().map(|_| Instant::now() + DESK_GAP);
            }
            if exchange.is_none()
                && run.visits.is_empty()
                && self.desk.is_none()
                && self.options.watch.is_none()
                && run.lanes.are_spent()
            {
                break false;
            }
            let wake_at =
                run.lanes.next_alarm().into_iter().chain(rest_until).fold(checkpoint_at, Ord::min);
            if alarm.deadline() != wake_at {
                alarm.as_mut().reset(wake_at);
            }
            tokio::select! {
                biased;
                () = &mut stop => break true,
                Some(reply) = OptionFuture::from(exchange.as_mut()) => {
                    exchange = None;
                    run.take_reply(reply?);
                }
                () = &mut alarm => {
                    let now = Instant::now();
                    run.lanes.wake(now);
                    rest_until.take_if(|until| *until <= now);
                    if now >= checkpoint_at {
                        checkpoint_at = now + CHECKPOINT;
                        run.batch.checkpoint = true;
                    }
                    if let Some(interval) = self.options.watch.filter(|_| now >= revisit_at) {
                        revisit_at = now + interval / 4;
                        run.batch.revisit_after = Some(interval);
                    }
                }
                Some(()) = OptionFuture::from(self.desk.as_ref().map(|desk| desk.news())) => {
                    run.is_urgent = true;
                }
                Some(Ok(event)) = run.visits.join_next() => run.take_event(event),
            }
        };

        run.visits.shutdown().await;
        OptionFuture::from(exchange).await.transpose()?;
        run.batch.checkpoint = true;
        let mut last = run.take_batch();
        last.wants.clear();
        last.memory.hosts = self.fetcher.host_states();
        let reply = run.exchange(last).await?;
        run.take_reply(reply);
        Ok(match run.progress.queued {
            _ if is_stopped => Ending::Stopped,
            0 => Ending::Finished,
            _ => Ending::MaxPages,
        })
    }

    pub(crate) fn client(&self, lane: &Lane) -> Arc<Client> {
        let client = self.options.clients.iter().find(|client| client.name == *lane.client);
        Arc::clone(client.expect("a crawl's lanes are its clients'"))
    }
}

impl<'a> Run<'a> {
    fn exchange(&mut self, batch: Batch) -> BoxFuture<'a, Result<Reply, StoreError>> {
        match &self.engine.desk {
            Some(desk) => desk.exchange(batch, mem::take(&mut self.notes)),
            None => self.engine.catalogue.exchange(self.engine.crawl, batch),
        }
    }

    fn stir(&mut self, lane: &Lane) {
        let ceiling = |url| self.engine.fetcher.connection_ceiling(&url);
        self.lanes
            .stir(lane.id, || (self.engine.client(lane), lane.origin.parse().map_or(1, ceiling)));
    }

    fn start_visits(&mut self) {
        while self.batch_bytes < BATCH_BYTES
            && self.batch.reports.len() < 8 * BATCH
            && let Some(task) = self.lanes.next()
        {
            let lane = self.lanes.get(task.lane.id);
            let visit = Visit { task, client: Arc::clone(&lane.client) };
            let (visitor, dropped) = (Arc::clone(&self.engine.visitor), lane.dropped.clone());
            self.visits.spawn(async move {
                // A visit is kilobytes of state, which each layer of a task would copy.
                let start = AssertUnwindSafe(Box::pin(visitor.start(&visit))).catch_unwind();
                match dropped.run_until_cancelled(start).await {
                    Some(Ok(step)) => Event::Fetched(visit, step),
                    Some(Err(_)) => {
                        Event::Fetched(visit.clone(), Step::Done(panicked(&visitor, &visit)))
                    }
                    None => Event::Dropped(visit),
                }
            });
        }
    }

    fn take_event(&mut self, event: Event) {
        match event {
            Event::Fetched(visit, Step::Done(done)) => {
                let fetched = done.counts.fetched > 0;
                if fetched {
                    self.lanes.get(visit.task.lane.id).health.succeed();
                }
                self.lanes.close(&visit.task, fetched);
                self.report(visit, done, fetched);
            }
            Event::Fetched(visit, Step::Render(read, found)) => {
                let (id, weight) = (visit.task.lane.id, read.weight());
                self.lanes.get(id).health.succeed();
                self.lanes.close(&visit.task, true);
                let counts = Progress::default();
                self.report(
                    visit.clone(),
                    Done { outcome: Outcome::Underway, found, counts },
                    true,
                );
                if let Some(note) = self.notes.last_mut() {
                    self.batch_bytes += note.parked.insert(read.park()).len();
                    return;
                }
                self.lanes.start_render(id, weight);
                let visitor = Arc::clone(&self.engine.visitor);
                self.visits.spawn(async move {
                    let done = guarded(&visitor, &visit, visitor.render(&visit, *read)).await;
                    Event::Rendered(visit, weight, done)
                });
            }
            Event::Fetched(visit, Step::Setback(setback)) => self.take_setback(visit, *setback),
            Event::Dropped(visit) => {
                self.lanes.close(&visit.task, false);
                let why = self.lanes.get(visit.task.lane.id).given_up.clone();
                let (cause, reason) = why.expect("a lane is dropped only when it is given up");
                let done = self.engine.visitor.abandon(&visit, cause, reason);
                self.report(visit, done, false);
            }
            Event::Rendered(visit, weight, done) => {
                self.lanes.end_render(visit.task.lane.id, weight);
                self.report(visit, done, false);
            }
        }
    }

    fn take_setback(
        &mut self,
        visit: Visit,
        Setback { cause, status, retry_in, mut record }: Setback,
    ) {
        let Engine { options, visitor, .. } = self.engine;
        let (id, now) = (visit.task.lane.id, Instant::now());
        let fault = Fault { cause, status, retry_in, attempts: visit.task.attempts };
        let patience = options.watch.is_none().then_some(options.give_up_after);
        let lane = self.lanes.get(id);
        let next = if lane.given_up.is_some() {
            Next::Fail
        } else {
            lane.health.fail(fault, now, patience)
        };
        let reason = record.reason.take().unwrap_or_else(|| "the connection broke off".to_owned());
        self.lanes.close(&visit.task, next == Next::Fail);
        let done = match next {
            Next::Pause(wait) => return self.lanes.pause(visit.task, now + wait),
            Next::Retry(wait) => {
                let outcome = Outcome::Retry(Timestamp::now() + wait);
                Done {
                    outcome,
                    found: Vec::new(),
                    counts: Progress { retried: 1, ..Progress::default() },
                }
            }
            Next::Fail | Next::GiveUp => {
                if next == Next::GiveUp {
                    tracing::warn!("giving up on {}: {reason}", visit.task.lane.origin);
                    self.lanes.give_up(
                        id,
                        Cause::HostUnavailable,
                        format!("the crawl gave up on its host: {reason}"),
                    );
                }
                record.raw = None;
                record.conclude(cause, reason);
                visitor.done(&visit, vec![record], None, Vec::new())
            }
        };
        self.report(visit, done, next == Next::Fail);
    }

    /// Adds a report to the batch. A visit that `fetched` a page uses up one of `max_pages`.
    fn report(&mut self, visit: Visit, Done { outcome, found, counts }: Done, fetched: bool) {
        if self.engine.desk.is_some() {
            self.notes
                .push(remote::note(counts, fetched && visit.task.trail.role != Role::Sitemap));
        }
        if let Outcome::Pages(pages) = &outcome {
            self.batch_bytes += pages.iter().map(Page::weight).sum::<usize>();
        }
        self.progress += counts;
        self.is_urgent |= self.lanes.is_dry(visit.task.lane.id);
        self.batch.reports.push(Report::new(visit.task, outcome, found));
    }

    fn wants_exchange(&self) -> bool {
        let Batch { reports, checkpoint, .. } = &self.batch;
        self.is_urgent
            || *checkpoint
            || self.lanes.is_hungry()
            || reports.len() >= BATCH
            || self.batch_bytes >= BATCH_BYTES / 4
            || (!reports.is_empty() && self.visits.is_empty())
    }

    fn take_batch(&mut self) -> Batch {
        let Engine { fetcher, visitor, .. } = self.engine;
        let mut batch = mem::take(&mut self.batch);
        (self.batch_bytes, self.is_urgent) = (0, false);
        batch.wants = self.lanes.take_wants();
        batch.hurried = batch
            .wants
            .iter()
            .map(|(id, _)| *id)
            .filter(|id| self.lanes.is_given_up(*id))
            .collect();
        batch.memory.landings = mem::take(&mut visitor.landings.lock());
        if batch.checkpoint {
            batch.memory.robots = fetcher.take_robots_copies();
            batch.samples = fetcher.take_host_samples();
            if !batch.samples.is_empty() {
                let sampled: std::collections::HashSet<_> =
                    batch.samples.iter().map(|sample| &sample.host).collect();
                batch.memory.hosts = fetcher.host_states();
                batch.memory.hosts.retain(|state| sampled.contains(&state.host));
            }
        }
        batch
    }

    fn take_reply(&mut self, reply: Reply) {
        reply.stirred.iter().for_each(|lane| self.stir(lane));
        reply.leases.into_iter().for_each(|lease| self.lanes.fill(lease));
        self.progress.queued = reply.queued;
        self.engine.handle.publish(self.progress);
    }
}

/// The second half of a visit, or its failure if that panics.
pub(crate) async fn guarded(
    visitor: &Visitor,
    visit: &Visit,
    half: impl Future<Output = Done>,
) -> Done {
    AssertUnwindSafe(half).catch_unwind().await.unwrap_or_else(|_| panicked(visitor, visit))
}

/// One page must not end a crawl, even by a fault in Cutline.
fn panicked(visitor: &Visitor, visit: &Visit) -> Done {
    visitor.abandon(
        visit,
        Cause::Internal,
        "a fault in Cutline stopped this page; please report it",
    )
}
