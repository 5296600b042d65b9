//! The store, and where crawls run.

mod fence;
mod folder;
mod readers;

use cutline_crawl::{Crawl, Summary};
use cutline_fetch::Fetcher;
use cutline_store::{Store, StoreError};

use self::{folder::Folder, readers::Readers};
use crate::{Location, ServerError, crawls::Place};

pub(crate) struct Backend {
    pub(crate) readers: Readers,
    writer: Writer,
}

enum Writer {
    Folder(Folder),
}

impl Backend {
    /// Takes the store for this service alone.
    pub(crate) async fn open(location: Location, fetcher: &Fetcher) -> Result<Self, ServerError> {
        let (writer, store) = match location {
            Location::Folder(dir) => {
                (Writer::Folder(Folder::open(&dir, fetcher.clone()).await?), Store::open(dir)?)
            }
        };
        Ok(Self { readers: Readers::new(store)?, writer })
    }

    /// Runs a crawl until it ends or is stopped.
    pub(crate) async fn run(&self, crawl: Crawl, place: &Place) -> Result<Summary, StoreError> {
        match &self.writer {
            Writer::Folder(folder) => folder.run(crawl, place).await,
        }
    }

    /// Saves what single fetches have taught of hosts. An error means that crawls cannot write.
    pub(crate) async fn save_hosts(&self) -> Result<(), ServerError> {
        match &self.writer {
            Writer::Folder(folder) => Ok(folder.save_hosts().await?),
        }
    }
}
