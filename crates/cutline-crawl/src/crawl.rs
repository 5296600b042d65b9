//! A crawl, from its targets to its summary.

use std::{path::PathBuf, sync::Arc};

use cutline_core::{Client, RenderMode, record::PageRecord, urls};
use cutline_store::{
    Detail, EmbeddedCatalogue, StoreError,
    catalogue::{Batch, Catalogue, Memory, Plan},
};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::{
    CrawlOptions, Ending, Platform, Progress, SetupError, Summary, engine::Engine, scope::Scope,
    visit::Visitor,
};

pub(crate) type PageHook = Box<dyn Fn(&PageRecord) + Send + Sync>;

/// A crawl that is ready to run; [`Platform::crawl`] makes one.
pub struct Crawl {
    pub(crate) platform: Platform,
    pub(crate) targets: Vec<Url>,
    pub(crate) options: CrawlOptions,
    pub(crate) handle: CrawlHandle,
    on_page: Option<PageHook>,
}

/// Watches and stops a [`Crawl`] from elsewhere.
#[derive(Debug, Clone, Default)]
pub struct CrawlHandle {
    stop: CancellationToken,
    progress: Arc<Mutex<Progress>>,
}

impl Platform {
    /// A crawl of `targets` and of the pages that they lead to on their own origins.
    pub fn crawl(
        &self,
        targets: impl IntoIterator<Item = Url>,
        mut options: CrawlOptions,
    ) -> Result<Crawl, SetupError> {
        let normalize = |url: Url| urls::normalize(url.clone()).ok_or(SetupError::Scheme(url));
        let targets = targets.into_iter().map(normalize).collect::<Result<Vec<_>, _>>()?;
        options.clients.sort_by(|a, b| a.name.cmp(&b.name));
        options.clients.dedup_by(|a, b| a.name == b.name);
        if targets.is_empty() || options.clients.is_empty() {
            return Err(SetupError::Empty);
        }
        if options.detail != Detail::Links {
            options.clients.iter().try_for_each(|client| self.require(client))?;
        }
        Ok(Crawl {
            platform: self.clone(),
            targets,
            options,
            handle: CrawlHandle::default(),
            on_page: None,
        })
    }
}

impl Crawl {
    /// A way to watch this crawl and to stop it.
    pub fn handle(&self) -> CrawlHandle {
        self.handle.clone()
    }

    /// Calls `hook` with each new record on its way to the store, where an `indexed` page may yet
    /// prove to be a duplicate. It runs on the crawl's own threads, so it should be quick.
    #[must_use]
    pub fn on_page(mut self, hook: impl Fn(&PageRecord) + Send + Sync + 'static) -> Self {
        self.on_page = Some(Box::new(hook));
        self
    }

    /// Runs the crawl into the store in the folder `dir`, or resumes it there.
    pub async fn run(self, dir: impl Into<PathBuf>) -> Result<Summary, StoreError> {
        self.run_on(Arc::new(EmbeddedCatalogue::open(dir).await?)).await
    }

    /// Runs the crawl on a catalogue that is open already.
    pub async fn run_on(self, catalogue: Arc<dyn Catalogue>) -> Result<Summary, StoreError> {
        let started = Instant::now();
        let begun = catalogue.begin(self.plan(self.platform.has_browser())).await?;
        let scope = Scope::new(&self.targets, &self.options);
        let first = self.first_batch(&scope, &begun.memory);
        let Self { platform, targets, options, handle, on_page } = self;
        drop(targets);
        let fetcher = platform.fetcher.clone();
        begun.memory.hosts.into_iter().for_each(|host| fetcher.restore_host(host));
        begun.memory.robots.into_iter().for_each(|copy| fetcher.restore_robots(copy));

        let visitor =
            Arc::new(Visitor::new(platform, Arc::clone(&catalogue), scope, &options, on_page));
        let engine =
            Engine { catalogue, crawl: begun.crawl, desk: None, visitor, fetcher, options, handle };
        let ending = engine.run(begun.lanes, first).await?;
        let tally = engine.catalogue.end(engine.crawl, ending == Ending::Finished).await?;
        Ok(Summary { ending, elapsed: started.elapsed(), run: engine.handle.progress(), tally })
    }

    /// The targets, and the origins that they are known to land at, which `scope` takes in.
    pub(crate) fn first_batch(&self, scope: &Scope, memory: &Memory) -> Batch {
        let mut first = Batch::default();
        for client in self.options.clients.iter().map(|client| Arc::<str>::from(&*client.name)) {
            let targets = self.targets.iter();
            first.targets.extend(targets.map(|url| (Arc::clone(&client), url.to_string())));
            let landed =
                memory.landings.iter().filter(|(from, to)| scope.land(from, to) || scope.has(from));
            first.origins.extend(landed.map(|(_, to)| (Arc::clone(&client), to.clone())));
        }
        first
    }

    pub(crate) fn plan(&self, has_browser: bool) -> Plan {
        let CrawlOptions {
            clients, detail, max_depth, include, exclude, trap_guards, refresh, ..
        } = &self.options;
        let mut plan = Plan::default();
        plan.recipes = clients
            .iter()
            .map(|client| (client.name.clone(), self.recipe(client, has_browser)))
            .collect();
        plan.detail = *detail;
        plan.refresh = *refresh;
        plan.level_by_level = max_depth.is_some();
        if let Some(name) = &self.options.name {
            (plan.identity, plan.alone) = (crate::remote::identity(name), true);
            return plan;
        }
        let targets: Vec<_> = self.targets.iter().map(Url::as_str).collect();
        let patterns = [include, exclude]
            .map(|patterns| patterns.iter().map(ToString::to_string).collect::<Vec<_>>());
        let identity = serde_json::json!([
            targets,
            plan.recipes,
            *detail as u8,
            max_depth,
            patterns,
            trap_guards,
            refresh
        ]);
        plan.identity = format!("{:032x}", xxh3_128(identity.to_string().as_bytes()));
        plan
    }

    /// A hash of the settings that shape a client's records. Stores keep it, so a change to how it
    /// is made has every stored page fetched again.
    fn recipe(&self, client: &Client, has_browser: bool) -> u64 {
        let render = if has_browser { client.render } else { RenderMode::Never };
        let render = Some(render).filter(|_| self.options.detail != Detail::Links);
        let settings =
            serde_json::json!([client.limit, client.limits, client.count_request_head, render]);
        xxh3_64(settings.to_string().as_bytes())
    }
}

impl CrawlHandle {
    /// Asks the crawl to save what it has and return. The same crawl resumes from there.
    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// What the crawl has done so far.
    pub fn progress(&self) -> Progress {
        *self.progress.lock()
    }

    pub(crate) async fn stopped(&self) {
        self.stop.cancelled().await;
    }

    pub(crate) fn publish(&self, progress: Progress) {
        *self.progress.lock() = progress;
    }
}
