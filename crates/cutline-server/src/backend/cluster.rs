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
use jiff::Timestamp;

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

    pub(super) async fn hosts(&self, own: Vec<HostState>) -> Result<Vec<HostState>, StoreError> {
        Ok(merged(self.catalogue.hosts().await?, own, Timestamp::now()))
    }
}

/// What any node last `saved` of each host, and those of this node's `own` that none has yet.
fn merged(mut saved: Vec<HostState>, mut own: Vec<HostState>, now: Timestamp) -> Vec<HostState> {
    for state in &mut saved {
        state.held_until.take_if(|until| *until <= now);
    }
    let known: HashSet<_> = saved.iter().map(|state| &state.host).collect();
    own.retain(|state| !known.contains(&state.host));
    saved.append(&mut own);
    saved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_hold_that_has_passed_is_no_hold() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let held = |host: &str, until| {
            let mut state = HostState::default();
            (state.host, state.held_until) = (host.to_owned(), Some(at(until)));
            state
        };
        let hosts = merged(vec![held("a", 1), held("b", 3)], vec![held("b", 4)], at(2));
        assert!(hosts.iter().map(|state| state.held_until).eq([None, Some(at(3))]));
    }
}
