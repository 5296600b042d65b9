//! Crawls: accepted into the ledger, and each run by a task of its own until it ends.

mod accept;
mod afar;
mod job;
mod lead;
mod runner;
mod stint;
mod turns;

use std::{
    collections::HashMap,
    sync::{Arc, atomic::AtomicBool},
};

use cutline_core::record::{PageRecord, State};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::{Semaphore, broadcast, mpsc, oneshot, watch};
use uuid::Uuid;

pub(crate) use self::{job::Job, turns::Place};
use self::{lead::Term, turns::Turns};
use crate::{
    api::{Crawl, CrawlList, PageList, Paging},
    caller::Caller,
    problem::{Code, Problem, Result},
    service::Service,
};

/// The text in one part of a list of records, past which the rest is left for the next.
const LIST_BYTES: usize = 16 << 20;

pub(crate) struct Crawls {
    /// Those that this node runs, by id.
    live: Mutex<HashMap<String, Live>>,
    turns: Turns,
    /// Room to run: for all, and for each client, which gets a quarter of it.
    slots: Arc<Semaphore>,
    client_slots: Mutex<HashMap<String, Arc<Semaphore>>>,
    slots_per_client: usize,
    /// Locked while a crawl is accepted, so that this node's callers do not race for a sequence.
    accepting: tokio::sync::Mutex<()>,
    term: tokio::sync::Mutex<Option<Term>>,
    /// Whether there is a term, for those who must not wait for its lock.
    leads: AtomicBool,
}

/// The way to a crawl's runner.
#[derive(Clone)]
struct Live {
    job: watch::Receiver<Arc<Job>>,
    orders: mpsc::Sender<Command>,
    pages: broadcast::WeakSender<Visited>,
}

/// What a caller can tell a crawl to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Order {
    Pause,
    Resume,
    Cancel,
}

type Command = (Order, oneshot::Sender<Result<Crawl>>);

/// A page that a crawl has just come to an outcome for.
#[derive(Clone, Serialize)]
pub(crate) struct Visited {
    url: String,
    client: String,
    state: State,
    status: Option<u16>,
    reason: Option<String>,
}

/// A crawl as it changes. Both channels close when it ends or the service stops.
pub(crate) struct Watch {
    pub(crate) job: watch::Receiver<Arc<Job>>,
    pub(crate) pages: broadcast::Receiver<Visited>,
}

impl Crawls {
    pub(crate) fn new(max_running: u32) -> Self {
        Self {
            live: Mutex::default(),
            turns: Turns::default(),
            slots: Arc::new(Semaphore::new(max_running as usize)),
            client_slots: Mutex::default(),
            slots_per_client: max_running.div_ceil(4) as usize,
            accepting: <_>::default(),
            term: <_>::default(),
            leads: false.into(),
        }
    }

    /// The crawls that this node runs.
    pub(crate) fn open(&self) -> Vec<Arc<Job>> {
        let live = self.live.lock();
        let jobs = live.values().map(|live| Arc::clone(&live.job.borrow()));
        jobs.filter(|job| !job.crawl.state.is_final()).collect()
    }

    fn live(&self, id: &str) -> Option<Live> {
        self.live.lock().get(id).cloned()
    }

    fn current(&self, id: &str) -> Option<Arc<Job>> {
        self.live(id).map(|live| Arc::clone(&live.job.borrow()))
    }
}

impl Service {
    /// A crawl that the caller may see. Another's is no different from one that does not exist.
    pub(crate) async fn job(&self, caller: &Caller, id: &str) -> Result<Arc<Job>> {
        let job = match self.crawls.current(id) {
            None if Uuid::try_parse(id).is_ok() => self.ledger.job(id).await?.map(Arc::new),
            job => job,
        };
        job.filter(|job| caller.is_admin() || job.owner() == caller.own_client())
            .ok_or_else(|| Problem::new(Code::NotFound, "there is no such crawl"))
    }

    pub(crate) async fn crawl(&self, caller: &Caller, id: &str) -> Result<Crawl> {
        Ok(self.job(caller, id).await?.crawl.clone())
    }

    pub(crate) async fn crawls(&self, caller: &Caller, paging: &Paging) -> Result<CrawlList> {
        let (before, limit) = (paging.cursor()?.unwrap_or(u64::MAX), paging.limit()?);
        let mut jobs = self.ledger.jobs(caller.own_client(), before, limit as u64 + 1).await?;
        let next_cursor = (jobs.len() > limit).then(|| jobs[limit - 1].sequence.to_string());
        jobs.truncate(limit);
        let fresh = |job: Job| {
            self.crawls.current(&job.crawl.id).map_or(job.crawl, |now| now.crawl.clone())
        };
        Ok(CrawlList { crawls: jobs.into_iter().map(fresh).collect(), next_cursor })
    }

    /// Returns once the order has taken effect, and is durable. Giving it twice does no harm.
    pub(crate) async fn steer(&self, caller: &Caller, id: &str, order: Order) -> Result<Crawl> {
        self.job(caller, id).await?;
        let (reply, done) = oneshot::channel();
        if let Some(live) = self.crawls.live(id)
            && live.orders.send((order, reply)).await.is_ok()
            && let Ok(done) = done.await
        {
            return done;
        }
        self.steer_afar(self.job(caller, id).await?, order).await
    }

    pub(crate) async fn watch(&self, caller: &Caller, id: &str) -> Result<Watch> {
        // Looked up first, so that the job is the last word on a crawl that ends meanwhile.
        let live = self.crawls.live(id);
        let job = self.job(caller, id).await?;
        let pages = live.as_ref().and_then(|live| live.pages.upgrade());
        Ok(Watch {
            job: live.map_or_else(|| self.watch_afar(job), |live| live.job),
            pages: pages.unwrap_or_else(|| broadcast::Sender::new(1)).subscribe(),
        })
    }

    /// The stored records of a crawl's targets, in the order in which they were given.
    pub(crate) async fn targets(
        &self,
        caller: &Caller,
        id: &str,
        paging: &Paging,
    ) -> Result<PageList> {
        let job = self.job(caller, id).await?;
        let count = job.crawl.target_count;
        let start = count.min(paging.cursor()?.unwrap_or(0));
        let limit = paging.limit()?.div_ceil(job.crawl.clients.len()) as u64;
        let urls = self.ledger.targets(&job, start..start + limit).await?;
        self.read(move |store| {
            let (mut pages, mut next, mut bytes) = (Vec::new(), start, 0);
            for url in urls {
                for client in &job.crawl.clients {
                    let page = store.page(client, url.as_str())?;
                    let page = page.unwrap_or_else(|| PageRecord::new(url.as_str(), client));
                    bytes += page
                        .documents()
                        .map(|page| page.text.len() + 100 * page.links.len())
                        .sum::<usize>();
                    pages.push(page);
                }
                next += 1;
                if bytes > LIST_BYTES {
                    break;
                }
            }
            Ok(PageList { pages, next_cursor: (next < count).then(|| next.to_string()) })
        })
        .await
    }
}

impl From<&PageRecord> for Visited {
    fn from(page: &PageRecord) -> Self {
        Self {
            url: page.url.clone(),
            client: page.client.clone(),
            state: page.state,
            status: page.fetch.as_ref().map(|fetch| fetch.status),
            reason: page.reason.clone(),
        }
    }
}
