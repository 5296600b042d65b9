//! `cutline migrate`.

use anyhow::anyhow;
use clap::Args;
use cutline_core::ByteSize;
use cutline_store::cluster;

use crate::{
    args::{self, DEFAULT_STORE, StoreArgs},
    exit::usage,
    output::{FormatArgs, text::counted},
};

#[derive(Debug, Args)]
pub(crate) struct Migrate {
    /// The store to copy, which is left as it is
    #[arg(value_name = "DIR", default_value = DEFAULT_STORE)]
    folder: String,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl Migrate {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let folder = args::folder(&self.folder).ok_or_else(|| {
            usage(anyhow!("name the folder to copy, and give the cluster's URL to --store"))
        })?;
        let options = self.store.cluster()?;
        let moved = cluster::migrate(&folder, &options)?;
        cutline_server::migrate(&folder, &options).await?;
        Ok(self.format.print(&moved, |out, moved| {
            let (urls, changes) = (counted(moved.urls, "URL"), counted(moved.changes, "change"));
            let archive = ByteSize(moved.archive_bytes);
            writeln!(
                out,
                "The cluster has the folder's {urls}, {changes} and {archive} of archive."
            )
        })?)
    }
}
