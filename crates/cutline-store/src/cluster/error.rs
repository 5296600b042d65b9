//! Why a cluster's store cannot be used, and which faults are worth waiting out.

use std::{error::Error, io, time::Duration};

use tokio::time::{Instant, sleep};

use crate::StoreError;

/// Why a cluster's store cannot be used. No message holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClusterError {
    /// A URL or another setting is wrong.
    #[error("{0}")]
    Setting(String),
    /// No session could be started.
    #[error("cannot connect to PostgreSQL at {place}")]
    Connect {
        /// Its host, port and database.
        place: String,
        /// Why not.
        source: Box<dyn Error + Send + Sync>,
    },
    /// Nothing was ever crawled into the database.
    #[error(
        "there is no store in PostgreSQL at {0}; run `cutline crawl` or `cutline migrate` first"
    )]
    Missing(String),
    /// A later release made the tables, which are left alone.
    #[error(
        "the {part} in PostgreSQL has version {version}, newer than this release's {known}; upgrade Cutline"
    )]
    Newer {
        /// Whose tables they are.
        part: String,
        /// Their version.
        version: usize,
        /// The newest that this release knows.
        known: usize,
    },
    /// A later release made the archive, which is left alone.
    #[error("the archive at {0} has a newer format than this release knows; upgrade Cutline")]
    NewerArchive(String),
    /// A folder's store can only move into an empty one.
    #[error("PostgreSQL at {0} holds a store already; name an empty database")]
    Occupied(String),
    /// No node has said where the archive is.
    #[error("this store has no archive yet; name a bucket or a shared folder with --archive")]
    NoArchive,
    /// The archive that was named is not the one that other nodes use.
    #[error("{named} is not this store's archive, which was made at {recorded}")]
    OtherArchive {
        /// What this node was given.
        named: String,
        /// What the first node was given.
        recorded: String,
    },
    /// The bucket or shared folder failed.
    #[error("cannot use the archive at {place}: {reason}")]
    Bucket {
        /// Its URL or path.
        place: String,
        /// What went wrong.
        reason: String,
        /// Whether it may work later.
        is_passing: bool,
    },
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Catalogue(Box::new(error))
    }
}

/// Runs `attempt` until it ends in anything but a passing fault, or `patience` runs out.
pub(super) async fn patiently<T, F: Future<Output = Result<T, StoreError>>>(
    patience: Duration,
    mut attempt: impl FnMut() -> F,
) -> Result<T, StoreError> {
    const LONGEST: Duration = Duration::from_secs(2);
    let (start, mut pause, mut has_warned) = (Instant::now(), LONGEST / 64, false);
    loop {
        match attempt().await {
            Err(error) if is_passing(&error) && start.elapsed() < patience => {
                if pause == LONGEST && !std::mem::replace(&mut has_warned, true) {
                    let causes: Vec<_> = chain(&error).map(ToString::to_string).collect();
                    tracing::warn!("{}; trying again", causes.join(": "));
                }
            }
            outcome => return outcome,
        }
        sleep(pause).await;
        pause = LONGEST.min(pause * 2);
    }
}

fn chain(error: &StoreError) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |error| (*error).source())
}

fn is_passing(error: &StoreError) -> bool {
    if let StoreError::Cluster(ClusterError::Bucket { is_passing, .. }) = error {
        return *is_passing;
    }
    let postgres = chain(error).find_map(|error| error.downcast_ref::<tokio_postgres::Error>());
    match postgres.and_then(|error| error.code()) {
        // The connection, a deadlock, resources, a shutdown, or a session cut off for being idle.
        Some(state) => {
            ["08", "40", "53", "57P", "25P03"].iter().any(|class| state.code().starts_with(class))
        }
        None if matches!(error, StoreError::Cluster(ClusterError::Connect { .. })) => true,
        None => postgres.is_some_and(|error| {
            error.is_closed() || error.source().is_some_and(|cause| cause.is::<io::Error>())
        }),
    }
}
