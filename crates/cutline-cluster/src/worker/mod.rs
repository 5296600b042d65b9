//! A node that does the work of any crawl in a store.

mod counter;
mod stint;
mod turns;

use std::{collections::HashMap, panic::resume_unwind, pin::pin, sync::Arc, time::Duration};

use cutline_crawl::{Platform, remote};
use cutline_store::{
    StoreError,
    catalogue::{CrawlId, LaneId, TaskId},
    cluster::ClusterCatalogue,
};
use futures_util::{StreamExt, future::BoxFuture};
use tokio::{
    sync::{Mutex, Notify, OwnedSemaphorePermit, Semaphore, mpsc},
    task::JoinSet,
    time::{sleep, timeout},
};

use self::{counter::Counter, stint::Stint, turns::Load};
use crate::{
    Cluster, ClusterError,
    queue::{Delivery, Queues, Receipt},
    sender::Sender,
};

/// The most turns that are asked for at once, so that other workers get their part.
const TURNS_AT_ONCE: usize = 32;
/// A worker has at most so many turns in their slice for each that may keep it busy.
const WAITING_TURNS: usize = 8;
/// How soon a worker that is full looks again.
const PAUSE: Duration = Duration::from_millis(50);
/// How often a render is checked for being idle.
const RENDER_LOOK: Duration = Duration::from_millis(500);

/// What a [`Worker`] does, and how much of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WorkerOptions {
    /// Whether it fetches pages.
    pub fetches: bool,
    /// Whether it renders pages, for which it needs a browser.
    pub renders: bool,
    /// How many hosts may keep it busy at once: 512 by default. Those that it waits for do not count.
    pub hosts: usize,
    /// How long its work stays its own if it falls silent: 15 s by default.
    pub lease: Duration,
}

impl Default for WorkerOptions {
    fn default() -> Self {
        Self { fetches: true, renders: true, hosts: 512, lease: Duration::from_secs(15) }
    }
}

/// A node that is ready to do the work of any crawl in a store; [`Cluster::worker`] makes one.
pub struct Worker {
    node: Arc<Node>,
    jobs: mpsc::UnboundedReceiver<Job>,
}

type Job = BoxFuture<'static, Result<(), StoreError>>;

struct Node {
    platform: Platform,
    catalogue: ClusterCatalogue,
    queues: Arc<Queues>,
    options: WorkerOptions,
    /// How many pages it takes to render at once.
    render_slots: usize,
    stints: Mutex<HashMap<CrawlId, Arc<Stint>>>,
    /// Work to be run beside the rest. An error in any ends the worker.
    jobs: mpsc::UnboundedSender<Job>,
    poke: Arc<Notify>,
}

impl Cluster {
    /// A worker for the store of `catalogue`, whose queues are made unless another node has. The
    /// fetcher of `platform` must have this cluster's [`pace`](Self::pace).
    pub async fn worker(
        &self,
        platform: Platform,
        catalogue: ClusterCatalogue,
        options: WorkerOptions,
    ) -> Result<Worker, ClusterError> {
        let wrong = |fault: String| Err(ClusterError::Options(fault));
        if platform.fetcher().options().shared_pace.is_none() {
            return wrong("a worker's fetcher must have the cluster's pace".to_owned());
        } else if options.hosts == 0 || options.lease < Duration::from_secs(1) {
            return wrong(
                "a worker needs at least one host, and a lease of at least 1s".to_owned(),
            );
        }
        let render_slots = match options.renders.then(|| remote::render_slots(&platform)) {
            None => 0,
            // One more page is on its way while the others render.
            Some(Ok(slots)) => slots + 1,
            Some(Err(error)) => return wrong(format!("{error}, or let this worker only fetch")),
        };
        let queues = Arc::new(Queues::open(&self.nats, catalogue.id()).await?);
        let ((jobs, receiver), (stints, poke)) = (mpsc::unbounded_channel(), Default::default());
        let node = Node { platform, catalogue, queues, options, render_slots, stints, jobs, poke };
        Ok(Worker { node: Arc::new(node), jobs: receiver })
    }
}

impl Worker {
    /// Works until `stop`, then hands in what is done and gives back the rest. It waits out the
    /// loss of NATS, and that of PostgreSQL or the archive for as long as the catalogue does.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), StoreError> {
        let Self { node, jobs: mut waiting } = self;
        let mut jobs = JoinSet::new();
        let (catalogue, queues) = (node.catalogue.clone(), Arc::clone(&node.queues));
        let sender = Sender { catalogue, queues, poke: Arc::clone(&node.poke) };
        let finish = |ended: Result<_, tokio::task::JoinError>| {
            ended.unwrap_or_else(|error| resume_unwind(error.into_panic()))
        };
        let supervise = async {
            let mut stop = pin!(stop);
            loop {
                tokio::select! {
                    () = &mut stop => return Ok(()),
                    Some(job) = waiting.recv() => drop(jobs.spawn(job)),
                    Some(ended) = jobs.join_next() => finish(ended)?,
                }
            }
        };
        tokio::select! {
            stopped = supervise => stopped,
            failed = node.take_turns(), if node.options.fetches => failed,
            failed = node.take_renders(), if node.options.renders => failed,
            error = sender.run() => Err(error),
        }?;
        node.stints.lock().await.values().for_each(|stint| stint.stop());
        drop(waiting);
        while let Some(ended) = jobs.join_next().await {
            finish(ended)?;
        }
        node.stints.lock().await.clear();
        node.queues.close().await;
        Ok(())
    }
}

impl Node {
    /// Takes turns at lanes, while one more host would get a connection and its share of time.
    async fn take_turns(self: &Arc<Self>) -> Result<(), StoreError> {
        let hosts = self.options.hosts;
        loop {
            let load: Load = self.stints.lock().await.values().map(|stint| stint.load()).sum();
            let room = TURNS_AT_ONCE
                .min(hosts.saturating_sub(load.busy))
                .min(hosts.saturating_mul(WAITING_TURNS).saturating_sub(load.recent))
                .min(self.platform.fetcher().spare_hosts().saturating_sub(load.starting));
            if room == 0 {
                sleep(PAUSE).await;
                continue;
            }
            let mut arrivals = pin!(self.queues.fetch.take(room).await.ready_chunks(room));
            while let Some(turns) = arrivals.next().await {
                let mut by_crawl: HashMap<_, Vec<Delivery<LaneId>>> = HashMap::new();
                turns
                    .into_iter()
                    .for_each(|turn| by_crawl.entry(turn.crawl).or_default().push(turn));
                for (crawl, turns) in by_crawl {
                    match self.stint(crawl).await? {
                        Ok(stint) => stint.take_turns(turns).await?,
                        Err(refusal) => turns.into_iter().for_each(|turn| refusal.of(turn.receipt)),
                    }
                }
            }
        }
    }

    async fn take_renders(self: &Arc<Self>) -> Result<(), StoreError> {
        let slots = Arc::new(Semaphore::new(self.render_slots));
        loop {
            drop(slots.acquire().await);
            let mut pages = pin!(self.queues.render.take(slots.available_permits()).await);
            while let Some(page) = pages.next().await {
                let slot = Arc::clone(&slots).acquire_owned().await.expect("it is never closed");
                match self.stint(page.crawl).await? {
                    Ok(stint) => self.spawn(Arc::clone(self).render(stint, page, slot)),
                    Err(refusal) => refusal.of(page.receipt),
                }
            }
        }
    }

    /// Renders a page. One that leaves a browser idle is waiting for its host, and gives up its slot.
    async fn render(
        self: Arc<Self>,
        stint: Arc<Stint>,
        page: Delivery<TaskId>,
        slot: OwnedSemaphorePermit,
    ) -> Result<(), StoreError> {
        let mut render = pin!(stint.render(page));
        loop {
            match timeout(RENDER_LOOK, &mut render).await {
                Ok(rendered) => return rendered,
                Err(_) if remote::has_idle_browser(&self.platform) => break,
                Err(_) => {}
            }
        }
        drop(slot);
        render.await
    }

    /// This worker's stint on a crawl's open run, up to date. It begins if there is none.
    async fn stint(
        self: &Arc<Self>,
        crawl: CrawlId,
    ) -> Result<Result<Arc<Stint>, Refusal>, StoreError> {
        let mut stints = self.stints.lock().await;
        if let Some(stint) = stints.get(&crawl) {
            stint.renew().await?;
            if !stint.is_stopped() {
                return Ok(Ok(Arc::clone(stint)));
            }
        }
        let Some(order) = self.catalogue.order(crawl).await? else {
            return Ok(Err(Refusal::Closed));
        };
        let (catalogue, poke) = (self.catalogue.clone(), Arc::clone(&self.poke));
        let counter = Counter::new(catalogue, crawl, self.options.lease, poke);
        let stint = match Stint::new(&self.platform, counter, &order) {
            Ok(stint) => Arc::new(stint),
            Err(error) => {
                tracing::warn!("this worker leaves crawl {crawl} to others: {error}");
                return Ok(Err(Refusal::Unable));
            }
        };
        stints.insert(crawl, Arc::clone(&stint));
        let (node, running) = (Arc::clone(self), Arc::clone(&stint));
        self.spawn(async move {
            running.run().await?;
            node.stints.lock().await.retain(|_, other| !Arc::ptr_eq(other, &running));
            Ok(())
        });
        Ok(Ok(stint))
    }

    fn spawn(&self, job: impl Future<Output = Result<(), StoreError>> + Send + 'static) {
        // Once the worker has stopped, a job is dropped, which gives its message back.
        let _ = self.jobs.send(Box::pin(job));
    }
}

/// Why a worker has no part in a crawl.
#[derive(Clone, Copy)]
enum Refusal {
    /// Nobody has: when it is run again, its work is sent again.
    Closed,
    /// Another worker may.
    Unable,
}

impl Refusal {
    fn of(self, receipt: Receipt) {
        match self {
            Self::Closed => receipt.acknowledge(),
            Self::Unable => drop(receipt),
        }
    }
}
