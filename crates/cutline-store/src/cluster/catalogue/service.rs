//! What a node that serves the store needs, besides what a worker does.

use cutline_core::pace::{HostSample, HostState};

use super::{ClusterCatalogue, memory};
use crate::{
    StoreError,
    catalogue::{CrawlId, Memory},
    cluster::values::escape,
};

impl ClusterCatalogue {
    /// The crawl whose plan has this identity, if it is open to workers.
    pub async fn running(&self, identity: &str) -> Result<Option<CrawlId>, StoreError> {
        let find = "SELECT id FROM crawls WHERE plan = $1 AND orders IS NOT NULL";
        Ok(self.ask(find, &[&escape(identity)]).await?.pop().map(|row| CrawlId(row.get(0))))
    }

    /// Each host's pace, as it was last saved. It does not wait for a database that is away.
    pub async fn hosts(&self) -> Result<Vec<HostState>, StoreError> {
        memory::recall(&self.database().session().await?, "host", None).await
    }

    /// Saves what was learnt of hosts outside any crawl. It does not wait either.
    pub async fn remember(&self, news: &Memory, samples: &[HostSample]) -> Result<(), StoreError> {
        let session = self.database().session().await?;
        memory::save(&session, news).await?;
        memory::add_samples(&session, samples).await
    }
}
