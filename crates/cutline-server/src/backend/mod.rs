//! The store, and where crawls run.

mod cluster;
mod disk;
mod fence;
mod folder;
mod readers;

use std::collections::HashSet;

use cutline_cluster::Cluster;
use cutline_core::pace::HostState;
use cutline_crawl::{Crawl, Progress, Summary};
use cutline_fetch::Fetcher;
use cutline_store::{Store, StoreError, catalogue::Batch, index::Query};
use tokio::task::spawn_blocking;

pub(crate) use self::disk::Disk;
use self::{cluster::Workers, folder::Folder, readers::Readers};
use crate::{Location, ServerError, crawls::Place};

pub(crate) struct Backend {
    pub(crate) readers: Readers,
    writer: Writer,
    fetcher: Fetcher,
}

enum Writer {
    Folder(Folder),
    Workers(Workers),
}

impl Backend {
    /// Joins a cluster, or takes a folder for this service alone.
    pub(crate) async fn open(
        location: Location,
        cluster: Option<Cluster>,
        fetcher: Fetcher,
    ) -> Result<Self, ServerError> {
        let (writer, store) = match location {
            Location::Folder(dir) => {
                (Writer::Folder(Folder::open(&dir, &fetcher).await?), Store::open(dir)?)
            }
            Location::Cluster(options) => {
                let cluster = cluster.ok_or(ServerError::NoNats)?;
                let workers = Workers::open(cluster, options.clone()).await?;
                let store = spawn_blocking(move || Store::connect(&options)).await;
                (Writer::Workers(workers), store.map_err(ServerError::records)??)
            }
        };
        Ok(Self { readers: Readers::new(store)?, writer, fetcher })
    }

    /// Whether other nodes may serve the same store.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.writer, Writer::Workers(_))
    }

    /// Runs a crawl until it ends or is stopped.
    pub(crate) async fn run(&self, crawl: Crawl, place: &Place) -> Result<Summary, StoreError> {
        match &self.writer {
            Writer::Folder(folder) => folder.run(crawl, place).await,
            Writer::Workers(workers) => workers.run(crawl).await,
        }
    }

    /// Stops a crawl that has outlived its [run](Self::run), and gives all that this run did.
    pub(crate) async fn halt(&self, name: &str) -> Result<Option<Progress>, StoreError> {
        match &self.writer {
            Writer::Folder(_) => Ok(None),
            Writer::Workers(workers) => workers.halt(name).await,
        }
    }

    /// The pace of each host.
    pub(crate) async fn hosts(&self) -> Result<Vec<HostState>, StoreError> {
        let own = self.fetcher.host_states();
        match &self.writer {
            Writer::Folder(_) => Ok(own),
            Writer::Workers(workers) => workers.hosts(own).await,
        }
    }

    /// Saves what single fetches have taught of hosts. An error means that crawls cannot write.
    pub(crate) async fn save_hosts(&self) -> Result<(), ServerError> {
        match &self.writer {
            Writer::Folder(folder) => Ok(folder.save_hosts(|| self.host_news()).await?),
            Writer::Workers(workers) => Ok(workers.save_hosts(&self.host_news()).await?),
        }
    }

    fn host_news(&self) -> Batch {
        let mut batch = Batch::default();
        batch.samples = self.fetcher.take_host_samples();
        batch.memory.robots = self.fetcher.take_robots_copies();
        if !batch.samples.is_empty() {
            let sampled: HashSet<_> = batch.samples.iter().map(|sample| &sample.host).collect();
            batch.memory.hosts = self.fetcher.host_states();
            batch.memory.hosts.retain(|state| sampled.contains(&state.host));
        }
        batch
    }

    /// A cluster's index catches up when it is searched, so this spares callers most of that wait.
    pub(crate) async fn follow_changes(&self) -> Result<(), ServerError> {
        if self.is_shared() {
            self.readers.read_in_turn(|store| store.search(&Query::new(""))).await?;
        }
        Ok(())
    }
}
