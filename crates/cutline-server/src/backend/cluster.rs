//! A cluster, whose workers run the crawls.

use std::{collections::HashSet, time::Duration};

use cutline_cluster::Cluster;
use cutline_core::pace::HostState;
use cutline_crawl::{Crawl, Progress, Summary};
use cutline_store::{
    StoreError,
    catalogue::Batch,
    cluster::{ClusterCatalogue, ClusterOptions},
};

/// How long a crawl waits for the database before it says so. It goes on when that is back.
const PATIENCE: Duration = Duration::from_secs(15);

pub(super) struct Workers {
    cluster: Cluster,
    catalogue: ClusterCatalogue,
}

impl Workers {
    pub(super) async fn open(
        cluster: Cluster,
        mut options: ClusterOptions,
    ) -> Result<Self, StoreError> {
        options.patience = options.patience.min(PATIENCE);
        Ok(Self { cluster, catalogue: ClusterCatalogue::open(&options).await? })
    }

    pub(super) async fn run(&self, crawl: Crawl) -> Result<Summary, StoreError> {
        self.cluster.run(crawl, &self.catalogue).await
    }

    pub(super) async fn halt(&self, name: &str) -> Result<Option<Progress>, StoreError> {
        self.cluster.halt(name, &self.catalogue).await
    }

    pub(super) async fn save_hosts(&self, news: &Batch) -> Result<(), StoreError> {
        self.catalogue.remember(&news.memory, &news.samples).await
    }

    /// What any node last saved of each host, and those of this node's `own` that none has yet.
    pub(super) async fn hosts(
        &self,
        mut own: Vec<HostState>,
    ) -> Result<Vec<HostState>, StoreError> {
        let mut hosts = self.catalogue.hosts().await?;
        let saved: HashSet<_> = hosts.iter().map(|state| &state.host).collect();
        own.retain(|state| !saved.contains(&state.host));
        hosts.append(&mut own);
        Ok(hosts)
    }
}
