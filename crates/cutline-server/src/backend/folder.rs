//! The one writer of a store in a folder, which all crawls share.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use cutline_crawl::{Crawl, Summary};
use cutline_fetch::Fetcher;
use cutline_store::{
    EmbeddedCatalogue, StoreError,
    catalogue::{Batch, Catalogue, CrawlId, Memory, Plan},
};
use tokio::sync::Mutex;

use super::fence::Fenced;
use crate::crawls::Place;

pub(super) struct Folder {
    dir: PathBuf,
    fetcher: Fetcher,
    writer: Mutex<Writer>,
}

#[derive(Clone)]
struct Writer {
    catalogue: Arc<EmbeddedCatalogue>,
    /// A crawl with no targets, under which the service saves what it learns of hosts.
    own: CrawlId,
}

impl Writer {
    async fn open(dir: &Path) -> Result<(Self, Memory), StoreError> {
        let catalogue = Arc::new(EmbeddedCatalogue::open(dir).await?);
        let mut plan = Plan::default();
        plan.identity = "service".to_owned();
        let begun = catalogue.begin(plan).await?;
        Ok((Self { catalogue, own: begun.crawl }, begun.memory))
    }
}

impl Folder {
    pub(super) async fn open(dir: &Path, fetcher: Fetcher) -> Result<Self, StoreError> {
        let (writer, memory) = Writer::open(dir).await?;
        memory.hosts.into_iter().for_each(|host| fetcher.restore_host(host));
        memory.robots.into_iter().for_each(|copy| fetcher.restore_robots(copy));
        Ok(Self { dir: dir.to_owned(), fetcher, writer: Mutex::new(writer) })
    }

    pub(super) async fn run(&self, crawl: Crawl, place: &Place) -> Result<Summary, StoreError> {
        let catalogue = self.writer().await?.catalogue;
        crawl.run_on(Arc::new(Fenced { catalogue, place: place.clone() })).await
    }

    pub(super) async fn save_hosts(&self) -> Result<(), StoreError> {
        let Writer { catalogue, own } = self.writer().await?;
        let mut batch = Batch::default();
        batch.samples = self.fetcher.take_host_samples();
        batch.memory.robots = self.fetcher.take_robots_copies();
        if !batch.samples.is_empty() {
            let sampled: HashSet<_> = batch.samples.iter().map(|sample| &sample.host).collect();
            batch.memory.hosts = self.fetcher.host_states();
            batch.memory.hosts.retain(|state| sampled.contains(&state.host));
        }
        batch.checkpoint = true;
        catalogue.exchange(own, batch).await.map(drop)
    }

    /// The writer, opened anew if an error has closed it.
    async fn writer(&self) -> Result<Writer, StoreError> {
        let mut writer = self.writer.lock().await;
        if writer.catalogue.exchange(writer.own, Batch::default()).await.is_err() {
            *writer = Writer::open(&self.dir).await?.0;
        }
        Ok(writer.clone())
    }
}
