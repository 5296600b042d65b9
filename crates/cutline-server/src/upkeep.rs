//! The chores that a running service repeats, and whether they succeed.

use std::{collections::BTreeSet, time::Duration};

use parking_lot::Mutex;
use tokio::time::sleep;

use crate::{ServerError, error::chain, keys, service::Service};

/// The chores that failed when they were last done.
#[derive(Default)]
pub(crate) struct Health(Mutex<BTreeSet<Chore>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
enum Chore {
    #[strum(to_string = "read the keys")]
    Keys,
    #[strum(to_string = "save the usage")]
    Usage,
    #[strum(to_string = "write to the store")]
    Hosts,
    #[strum(to_string = "measure the store")]
    Disk,
    #[strum(to_string = "tell which node runs the crawls")]
    Lead,
    #[strum(to_string = "take up crawls")]
    Crawls,
    #[strum(to_string = "follow the change feed")]
    Index,
}

impl Health {
    /// What the service cannot do now.
    pub(crate) fn fault(&self) -> Option<String> {
        self.0.lock().first().map(|chore| format!("the service cannot {chore}; its log says why"))
    }
}

impl Chore {
    fn period(self) -> Duration {
        match self {
            Self::Keys => keys::REFRESH,
            Self::Crawls => Duration::from_millis(250),
            Self::Usage | Self::Lead => Duration::from_secs(1),
            Self::Hosts | Self::Disk => Duration::from_secs(2),
            Self::Index => Duration::from_secs(5),
        }
    }

    async fn attempt(self, service: &Service) -> Result<(), ServerError> {
        match self {
            Self::Keys => service.keyring.refresh().await,
            Self::Usage => service.meter.share().await,
            Self::Hosts => service.backend.save_hosts().await,
            Self::Disk => service.disk.measure().await,
            Self::Lead => service.contend().await,
            Self::Crawls => service.collect_work().await,
            Self::Index => {
                let following = service.backend.follow_changes();
                service.stopping.run_until_cancelled(following).await.unwrap_or(Ok(()))
            }
        }
    }

    /// Does it once, and logs only a change of fortune.
    async fn run(self, service: &Service) {
        let outcome = self.attempt(service).await;
        let mut failing = service.health.0.lock();
        match outcome {
            Err(error) if failing.insert(self) => {
                tracing::error!(error = chain(&error), "cannot {self}");
            }
            Ok(()) if failing.remove(&self) => tracing::info!("can {self} again"),
            _ => {}
        }
    }
}

pub(crate) fn start(service: &Service) {
    for chore in <Chore as strum::VariantArray>::VARIANTS {
        let own = service.clone();
        service.tasks.spawn(async move {
            while own.stopping.run_until_cancelled(sleep(chore.period())).await.is_some() {
                chore.run(&own).await;
            }
        });
    }
}

/// Saves what is left, once all other work has ended.
pub(crate) async fn finish(service: &Service) {
    Chore::Usage.run(service).await;
    Chore::Hosts.run(service).await;
    // If this fails, the lead runs out by itself.
    let _ = service.ledger.give_up_lead().await;
}

impl Service {
    /// Brings the ledger's usage and hosts up to date, for a request that is about to read them.
    pub(crate) async fn save_usage(&self) -> crate::problem::Result<()> {
        let service = self.clone();
        Ok(self.tasks.spawn(async move { service.meter.save().await }).await??)
    }
}
