//! A crawl's life: waiting, running in stints, and obeying orders. Only its runner changes a crawl,
//! and it saves each change of state before it shows it.

use std::{sync::Arc, time::Duration};

use cutline_store::StoreError;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, broadcast, mpsc, watch},
    time::sleep,
};

use super::{Command, Job, Order, Place, Visited, stint::End};
use crate::{ServerError, api::CrawlState, error::chain, service::Service};

/// How often a crawl that waits looks at its quota and its settings.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// So many faults in a row, with nothing visited between them, fail a crawl: about half an hour.
const FAULTS: u32 = 35;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Runner {
    pub(super) service: Service,
    pub(super) place: Place,
    pub(super) published: watch::Sender<Arc<Job>>,
    pub(super) commands: mpsc::Receiver<Command>,
    pub(super) pages: broadcast::Sender<Visited>,
}

impl Runner {
    pub(super) async fn run(mut self) {
        let mut faults = 0;
        while !self.job().crawl.state.is_final() && !self.service.stopping.is_cancelled() {
            let visited = self.job().crawl.progress.visited;
            let outcome = self.step().await;
            if self.job().crawl.progress.visited > visited {
                faults = 0;
            }
            if let Err(error) = outcome {
                faults += 1;
                self.recover(&error, faults).await;
            }
        }
        self.service.crawls.live.lock().remove(&self.job().crawl.id);
        self.service.courier.wake.notify_one();
    }

    pub(super) fn job(&self) -> Arc<Job> {
        Arc::clone(&self.published.borrow())
    }

    async fn step(&mut self) -> Result<(), ServerError> {
        let service = self.service.clone();
        if self.job().crawl.state == CrawlState::Paused {
            self.unless_interrupted(std::future::pending::<()>()).await;
            return Ok(());
        }
        let moved = service.crawls.turns.moved();
        if let Some(reason) = self.obstacle() {
            self.enter(CrawlState::Queued, Some(reason)).await?;
            self.unless_interrupted(tokio::time::timeout(LOOK_AGAIN, moved)).await;
            return Ok(());
        }
        let Some(_slots) = self.slots().await? else { return Ok(()) };
        match self.stint().await? {
            End::Final(state, reason) => self.enter(state, reason).await?,
            End::Ordered(command) => self.obey(command).await,
            End::ForNow => {}
        }
        Ok(())
    }

    /// Why it cannot run now.
    pub(super) fn obstacle(&self) -> Option<String> {
        if self.place.must_wait() {
            return Some("an earlier crawl of this client has the same site".to_owned());
        }
        self.lack()
    }

    /// What it lacks: its clients in the settings, their quota, or room in the store.
    pub(super) fn lack(&self) -> Option<String> {
        let clients = self.job().clients(&self.service.clients());
        let allowed = clients.and_then(|clients| {
            clients.iter().try_for_each(|client| self.service.meter.allowance(client).map(drop))
        });
        allowed.and(self.service.disk.check()).err().map(|problem| problem.detail)
    }

    /// Waits for room to run, unless something else comes first.
    async fn slots(&mut self) -> Result<Option<Vec<OwnedSemaphorePermit>>, ServerError> {
        let crawls = &self.service.clone().crawls;
        let new = || Arc::new(Semaphore::new(crawls.slots_per_client));
        let client = self.job().crawl.clients[0].clone();
        let own = Arc::clone(crawls.client_slots.lock().entry(client).or_insert_with(new));
        let mut held = Vec::new();
        for slots in [own, Arc::clone(&crawls.slots)] {
            if slots.available_permits() == 0 {
                self.enter(CrawlState::Queued, Some("too many crawls are running".to_owned()))
                    .await?;
            }
            let Some(Ok(slot)) = self.unless_interrupted(slots.acquire_owned()).await else {
                return Ok(None);
            };
            held.push(slot);
        }
        Ok(Some(held))
    }

    /// Awaits `work`, unless the service stops or an order comes first, which is then obeyed.
    async fn unless_interrupted<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.service.stopping.cancelled() => None,
            Some(command) = self.commands.recv() => {
                self.obey(command).await;
                None
            }
            done = work => Some(done),
        }
    }

    pub(super) async fn obey(&self, (order, reply): Command) {
        let done = match (order, self.job().crawl.state) {
            (Order::Pause, _) => self.enter(CrawlState::Paused, None).await,
            (Order::Cancel, _) => self.enter(CrawlState::Cancelled, None).await,
            (Order::Resume, CrawlState::Paused) => self.enter(CrawlState::Queued, None).await,
            (Order::Resume, _) => Ok(()),
        };
        let _ = reply.send(done.map(|()| self.job().crawl.clone()).map_err(Into::into));
    }

    /// Changes its state, unless that is as it should be. A stint has begun if it is `Running`.
    pub(super) async fn enter(
        &self,
        state: CrawlState,
        reason: Option<String>,
    ) -> Result<(), ServerError> {
        self.end_broken_stint().await?;
        let mut job = Job::clone(&self.job());
        job.before_stint = (state == CrawlState::Running).then_some(job.crawl.progress);
        let is_news = (job.crawl.state, &job.crawl.reason) != (state, &reason);
        if is_news {
            job.enter(state, reason);
        } else if job.before_stint.is_none() {
            return Ok(());
        }
        self.service.ledger.save_job(&job).await?;
        if is_news {
            tracing::info!(crawl = job.crawl.id, reason = job.crawl.reason, "crawl {state}");
        }
        self.published.send_replace(Arc::new(job));
        Ok(())
    }

    /// Rests after a fault, or gives the crawl up. A full disk is waited out however long it lasts.
    async fn recover(&mut self, error: &ServerError, faults: u32) {
        tracing::error!(
            crawl = self.job().crawl.id,
            error = chain(error),
            "a crawl was interrupted"
        );
        let (state, reason) = match error {
            ServerError::Store(StoreError::Full(_)) => {
                (CrawlState::Queued, "the store's disk is full")
            }
            _ if faults < FAULTS => {
                (CrawlState::Queued, "the store failed, and will be tried again")
            }
            _ => (CrawlState::Failed, "the store kept failing; the service's log says why"),
        };
        // If this cannot be saved either, the next step meets the same fault.
        if self.enter(state, Some(reason.to_owned())).await.is_err() || !state.is_final() {
            let pause = Duration::from_millis(500 << faults.min(16)).min(LONGEST_PAUSE);
            self.unless_interrupted(sleep(pause)).await;
        }
    }
}
