//! `cutline reindex`.

use clap::Args;
use cutline_core::Clients;
use cutline_crawl::{Platform, PlatformOptions};
use serde_json::json;

use crate::{
    args::{self, Place, StoreArgs},
    output::{FormatArgs, text::counted},
};

#[derive(Debug, Args)]
pub(crate) struct Reindex {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl Reindex {
    pub(crate) async fn run(self, known: &Clients) -> anyhow::Result<()> {
        let mut options = PlatformOptions::default();
        options.pdf = Some(args::pdf_reader()?);
        let platform = Platform::new(options)?;
        let indexed = match self.store.place()? {
            Place::Folder(dir) => cutline_crawl::reindex(&platform, dir, known).await?,
            Place::Cluster(store) => {
                cutline_crawl::reindex_cluster(&platform, store, known).await?
            }
        };
        let result = json!({ "indexed": indexed });
        Ok(self
            .format
            .print(&result, |out, _| writeln!(out, "Indexed {}.", counted(indexed, "page")))?)
    }
}
