//! Where the store is: in a folder, or in a cluster.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use cutline_server::Location;
use cutline_store::{
    Store, StoreError,
    cluster::{self, ClusterOptions},
};

use crate::{exit::usage, output::messages};

pub(crate) const DEFAULT_STORE: &str = "cutline-store";

// The parser checks none of these, since it would quote a wrong URL with its password.
#[derive(Debug, Args)]
pub(crate) struct StoreArgs {
    /// The store's folder, or a cluster's postgres:// URL
    #[arg(long, value_name = "DIR|URL", default_value = DEFAULT_STORE)]
    store: String,
    /// A cluster's archive, as s3://BUCKET/PREFIX or a shared folder [default: the one that the first node named]
    #[arg(long, value_name = "URL|DIR")]
    archive: Option<String>,
    /// Where this machine keeps its index of a cluster's pages [default: ~/.cache/cutline]
    #[arg(long, value_name = "DIR")]
    index: Option<PathBuf>,
}

/// Where the store is.
#[derive(Debug)]
pub(crate) enum Place {
    Folder(PathBuf),
    Cluster(ClusterOptions),
}

impl StoreArgs {
    pub(crate) fn place(&self) -> anyhow::Result<Place> {
        if cluster::is_url(self.store.trim()) {
            return self.cluster().map(Place::Cluster);
        }
        let folder = folder(&self.store).ok_or_else(|| {
            usage(anyhow!("--store takes a folder, or postgres://USER:PASSWORD@HOST:PORT/NAME"))
        })?;
        if self.archive.is_some() || self.index.is_some() {
            messages::warning("--archive and --index are ignored, since --store names a folder");
        }
        Ok(Place::Folder(folder))
    }

    /// The store, for work that only a cluster does.
    pub(crate) fn cluster(&self) -> anyhow::Result<ClusterOptions> {
        let url = self.store.trim();
        if !cluster::is_url(url) {
            let form = "--store postgres://USER:PASSWORD@HOST:PORT/NAME";
            return Err(usage(anyhow!("name the cluster's database, as {form}")));
        }
        let mut options = ClusterOptions::new(url);
        (options.archive, options.index) = (self.archive.clone(), self.index.clone());
        Ok(options)
    }

    /// The store, for the service.
    pub(crate) fn location(&self) -> anyhow::Result<Location> {
        Ok(match self.place()? {
            Place::Folder(dir) => Location::Folder(dir),
            Place::Cluster(options) => Location::Cluster(options),
        })
    }
}

impl Place {
    /// Opens the store to be read.
    pub(crate) fn open(&self) -> Result<Store, StoreError> {
        match self {
            Self::Folder(dir) => Store::open(dir),
            Self::Cluster(options) => Store::connect(options),
        }
    }
}

/// `typed` as a folder, unless it is empty or looks like the way to a database.
pub(crate) fn folder(typed: &str) -> Option<PathBuf> {
    let keys = || typed.split_whitespace().filter_map(|word| Some(word.split_once('=')?.0));
    let is_database = typed.contains("://")
        || ["postgres:", "postgresql:"].iter().any(|scheme| typed.starts_with(scheme))
        || keys().any(|key| key == "password")
        // One such word alone is a usual name for a folder of data.
        || keys().filter(|key| matches!(*key, "host" | "port" | "dbname" | "user")).count() > 1;
    (!typed.is_empty() && !is_database).then(|| typed.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_told_from_a_database() {
        for name in ["store", "host=shop.example", "user=ann/store", "my crawls"] {
            assert_eq!(folder(name), Some(name.into()));
        }
        for name in ["", "mysql://db", "postgres:db", "host=db dbname=crawls", "password=tea"] {
            assert_eq!(folder(name), None);
        }
    }
}
