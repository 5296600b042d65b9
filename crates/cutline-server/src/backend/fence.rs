//! A crawl's view of a catalogue that other crawls are using.

use std::sync::Arc;

use async_trait::async_trait;
use cutline_core::{
    record::{Cause, PageRecord},
    urls,
};
use cutline_store::{
    StoreError, Tally,
    catalogue::{Batch, Begun, Catalogue, CrawlId, Plan, Reply, Task},
};

use crate::crawls::Place;

/// Keeps a crawl out of the lanes of its client's other crawls, to which a redirect, a sitemap or
/// an image may lead it.
pub(super) struct Fenced {
    pub(super) catalogue: Arc<dyn Catalogue>,
    pub(super) place: Place,
}

#[async_trait]
impl Catalogue for Fenced {
    async fn begin(&self, plan: Plan) -> Result<Begun, StoreError> {
        let mut begun = self.catalogue.begin(plan).await?;
        for lane in &begun.lanes {
            self.place.claim(&lane.client, &lane.origin);
        }
        // The running fetcher knows better than what was saved.
        begun.memory.hosts.clear();
        begun.memory.robots.clear();
        Ok(begun)
    }

    async fn exchange(&self, crawl: CrawlId, mut batch: Batch) -> Result<Reply, StoreError> {
        batch.origins.retain(|(client, origin)| self.place.claim(client, origin));
        for report in &mut batch.reports {
            let lane = &report.task.lane;
            for found in report.found.iter_mut().filter(|found| found.skip.is_none()) {
                let origin = urls::origin_of(&found.url);
                if origin != &*lane.origin && !self.place.claim(&lane.client, origin) {
                    let reason = "another crawl of this client has its origin".to_owned();
                    found.skip = Some((Cause::OutOfScope, reason));
                }
            }
        }
        self.catalogue.exchange(crawl, batch).await
    }

    async fn record(&self, task: &Task) -> Result<Option<PageRecord>, StoreError> {
        self.catalogue.record(task).await
    }

    async fn end(&self, crawl: CrawlId, finished: bool) -> Result<Tally, StoreError> {
        self.catalogue.end(crawl, finished).await
    }
}
