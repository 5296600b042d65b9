//! What all requests and background work share.

use std::{ops::Deref, sync::Arc, time::Duration};

use cutline_core::{Clients, RenderMode};
use cutline_crawl::Platform;
use cutline_store::{Store, StoreError};
use parking_lot::RwLock;
use tokio::sync::Semaphore;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    ServerError, ServerOptions,
    backend::{Backend, Disk},
    crawls::Crawls,
    door::Door,
    extract::Uploads,
    fetching::MAX_RENDERS,
    keys::Keyring,
    ledger::Ledger,
    meter::Meter,
    metrics::Metrics,
    problem::Result,
    upkeep::Health,
    webhooks::Courier,
};

/// The state of every route. Each topic adds its own methods, which check what the caller may do.
#[derive(Clone)]
pub(crate) struct Service(Arc<Parts>);

pub(crate) struct Parts {
    pub(crate) platform: Platform,
    pub(crate) backend: Backend,
    pub(crate) disk: Disk,
    pub(crate) ledger: Ledger,
    pub(crate) keyring: Keyring,
    pub(crate) meter: Meter,
    pub(crate) metrics: Metrics,
    pub(crate) crawls: Crawls,
    pub(crate) courier: Courier,
    pub(crate) door: Door,
    pub(crate) uploads: Uploads,
    pub(crate) health: Health,
    /// Room for the single fetches that render.
    pub(crate) renders: Semaphore,
    pub(crate) render: Option<RenderMode>,
    pub(crate) give_up_after: Duration,
    /// Cancelled when the service is to stop.
    pub(crate) stopping: CancellationToken,
    /// The work that must save itself before the service ends.
    pub(crate) tasks: TaskTracker,
    clients: RwLock<Arc<Clients>>,
}

impl Service {
    pub(crate) async fn open(mut options: ServerOptions) -> Result<Self, ServerError> {
        options.platform.fetch.mappings.clear();
        options.platform.fetch.credentials.clear();
        let courier = Courier::new(&options.platform.fetch)?;
        if let Some(cluster) = &options.cluster {
            options.platform.fetch.shared_pace = Some(cluster.pace());
        }
        let disk = Disk::new(&options);
        let platform = Platform::new(options.platform)?;
        let ledger = Ledger::open(&options.store).await?;
        let keyring = Keyring::load(ledger.clone()).await?;
        let is_loopback = options.listen.ip().to_canonical().is_loopback();
        if !is_loopback && !keyring.is_in_use() {
            return Err(ServerError::NoKeys(options.listen));
        }
        if !options.allow_host.is_empty() && !keyring.is_in_use() {
            tracing::warn!("there are no keys, so whoever reaches the proxy is an admin");
        }
        let backend =
            Backend::open(options.store, options.cluster, platform.fetcher().clone()).await?;
        disk.measure().await?;
        let metrics = Metrics::new();
        Ok(Self(Arc::new(Parts {
            meter: Meter::load(ledger.clone(), options.max_fetches, metrics.usage.clone()).await?,
            crawls: Crawls::new(options.max_crawls),
            door: Door::new(is_loopback, options.allow_host),
            uploads: Uploads::new(),
            health: Health::default(),
            renders: Semaphore::new(MAX_RENDERS),
            render: options.render,
            give_up_after: options.give_up_after,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            clients: RwLock::new(Arc::new(options.clients)),
            platform,
            backend,
            disk,
            ledger,
            keyring,
            metrics,
            courier,
        })))
    }

    pub(crate) fn clients(&self) -> Arc<Clients> {
        Arc::clone(&self.0.clients.read())
    }

    pub(crate) fn set_clients(&self, clients: Clients) {
        *self.0.clients.write() = Arc::new(clients);
    }

    /// Reads the store, off the async threads. It is for `read` to keep to the caller's data.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T> {
        self.backend.readers.read(read).await
    }
}

impl Deref for Service {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}
