//! `cutline reindex`.

use clap::Args;
use cutline_core::Clients;
use cutline_crawl::{Platform, PlatformOptions};
use serde_json::json;

use crate::{
    args::{self, StoreArgs},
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
        let indexed =
            cutline_crawl::reindex(&Platform::new(options)?, self.store.store, known).await?;
        let result = json!({ "indexed": indexed });
        Ok(self
            .format
            .print(&result, |out, _| writeln!(out, "Indexed {}.", counted(indexed, "page")))?)
    }
}
