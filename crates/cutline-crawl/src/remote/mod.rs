//! A crawl in two parts, for `cutline-cluster` alone: the [`Delegation`] that one process watches
//! over, and the [`Shift`] that each worker puts in. None of this is a stable API.

mod order;
pub(crate) mod parked;
mod shift;

use std::sync::Arc;

use async_trait::async_trait;
use cutline_store::{
    StoreError,
    catalogue::{Batch, Catalogue, CrawlId, Reply},
    cluster::{Counts, Note},
};
pub use order::OrderError;
pub use shift::{Shift, has_idle_browser, render_slots};
use tokio::time::Instant;

use self::order::Order;
use crate::{Crawl, CrawlHandle, CrawlOptions, Ending, Progress, Summary, scope::Scope};

/// Where a worker's engine hands in its reports and gets its tasks.
#[async_trait]
pub trait Desk: Send + Sync {
    /// As [`Catalogue::exchange`], with a note for each report.
    async fn exchange(&self, batch: Batch, notes: Vec<Note>) -> Result<Reply, StoreError>;

    /// Waits until an exchange would bring a new lane.
    async fn news(&self);
}

/// A crawl that has begun, and whose work others do.
pub struct Delegation {
    /// Its name in the catalogue.
    pub crawl: CrawlId,
    /// All that a worker needs for a [`Shift`].
    pub order: String,
    /// Its options.
    pub options: CrawlOptions,
    catalogue: Arc<dyn Catalogue>,
    handle: CrawlHandle,
    started: Instant,
    revisit_at: Instant,
}

impl Delegation {
    /// Starts or resumes `crawl` in the catalogue, with its targets queued.
    pub async fn begin(crawl: Crawl, catalogue: Arc<dyn Catalogue>) -> Result<Self, StoreError> {
        let started = Instant::now();
        // The browsers are the workers'.
        let begun = catalogue.begin(crawl.plan(true)).await?;
        let scope = Scope::new(&crawl.targets, &crawl.options);
        catalogue.exchange(begun.crawl, crawl.first_batch(&scope, &begun.memory)).await?;
        let Crawl { platform, targets, options, handle, .. } = crawl;
        let order = Order::new(targets, &options, &platform).encode();
        Ok(Self {
            crawl: begun.crawl,
            order,
            options,
            catalogue,
            handle,
            started,
            revisit_at: started,
        })
    }

    /// Waits until the crawl's handle is told to stop.
    pub async fn stopped(&self) {
        self.handle.stopped().await;
    }

    /// Shows the workers' sums through the crawl's handle.
    pub fn publish(&self, counts: &Counts, queued: u64) {
        self.handle.publish(progress(counts, queued));
    }

    /// Queues the pages that are due, if the crawl watches and has not done so lately.
    pub async fn revisit(&mut self) -> Result<(), StoreError> {
        if let Some(interval) = self.options.watch.filter(|_| Instant::now() >= self.revisit_at) {
            self.revisit_at = Instant::now() + interval / 4;
            let mut batch = Batch::default();
            (batch.revisit_after, batch.checkpoint) = (Some(interval), true);
            self.catalogue.exchange(self.crawl, batch).await?;
        }
        Ok(())
    }

    /// Ends the run.
    pub async fn end(self, ending: Ending) -> Result<Summary, StoreError> {
        let tally = self.catalogue.end(self.crawl, ending == Ending::Finished).await?;
        Ok(Summary { ending, elapsed: self.started.elapsed(), run: self.handle.progress(), tally })
    }
}

/// The identity in the catalogue of a crawl that has a [name](CrawlOptions::name).
pub fn identity(name: &str) -> String {
    format!("named {name}")
}

/// The workers' sums, as a crawl shows them.
pub fn progress(counts: &Counts, queued: u64) -> Progress {
    let progress = serde_json::to_value(counts).and_then(serde_json::from_value);
    Progress { queued, ..progress.unwrap_or_default() }
}

/// What the catalogue of a cluster is told beside a report.
pub(crate) fn note(counts: Progress, spends: bool) -> Note {
    let named = serde_json::to_value(counts).and_then(serde_json::from_value);
    let mut note = Note::default();
    (note.counts, note.spends) = (named.expect("they are all numbers"), spends);
    note.counts.retain(|_, count| *count > 0);
    note
}
