//! A worker's dealings with the catalogue about one crawl, all under one holder's leases.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use cutline_crawl::remote::Desk;
use cutline_store::{
    StoreError,
    catalogue::{Batch, CrawlId, Reply},
    cluster::{ClusterCatalogue, Holder, Note, Work, Worked},
};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::turns::Turns;

pub(super) struct Counter {
    pub(super) catalogue: ClusterCatalogue,
    pub(super) crawl: CrawlId,
    pub(super) holder: Holder,
    pub(super) term: Duration,
    pub(super) turns: Mutex<Turns>,
    /// Tells the engine of new turns.
    pub(super) news: Notify,
    /// Tells the sender of work for other workers.
    pub(super) poke: Arc<Notify>,
    serial: AtomicU64,
}

impl Counter {
    pub(super) fn new(
        catalogue: ClusterCatalogue,
        crawl: CrawlId,
        term: Duration,
        poke: Arc<Notify>,
    ) -> Self {
        let holder = Holder(uuid::Uuid::new_v4().as_u64_pair().1);
        let (turns, news, serial) = Default::default();
        Self { catalogue, crawl, holder, term, turns, news, poke, serial }
    }

    /// Does what `fill` asks for, durably.
    pub(super) async fn work(&self, fill: impl FnOnce(&mut Work)) -> Result<Worked, StoreError> {
        let mut work = Work::default();
        (work.serial, work.term) = (self.serial.fetch_add(1, Relaxed), self.term);
        fill(&mut work);
        self.catalogue.work(self.crawl, self.holder, &work).await
    }
}

#[async_trait]
impl Desk for Counter {
    async fn exchange(&self, mut batch: Batch, notes: Vec<Note>) -> Result<Reply, StoreError> {
        // Whoever watches the crawl queues the pages that are due.
        batch.revisit_after = None;
        self.turns.lock().prepare(&mut batch);
        let Batch { reports, wants, memory, samples, .. } = &batch;
        let has_parked = notes.iter().any(|note| note.parked.is_some());
        let size = reports.len() + wants.len() + samples.len();
        let mut reply = Reply::default();
        if size + memory.robots.len() + memory.landings.len() > 0 {
            reply = self.work(|work| (work.batch, work.notes) = (batch, notes)).await?.reply;
        }
        if self.turns.lock().settle(&mut reply) || has_parked {
            self.poke.notify_one();
        }
        Ok(reply)
    }

    async fn news(&self) {
        self.news.notified().await;
    }
}
