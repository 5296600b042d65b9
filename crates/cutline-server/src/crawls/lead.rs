//! Of the nodes that serve one store, one at a time leads: it runs every crawl, and sends the
//! webhooks. The ledger takes changes to a crawl from that node alone.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use tokio::{
    sync::{broadcast, mpsc, oneshot, watch},
    task::{JoinSet, spawn_blocking},
};

use super::{Crawls, Job, Live, runner::Runner};
use crate::{ServerError, service::Service};

/// How many pages a slow watcher may fall behind before it misses some.
const PAGE_BACKLOG: usize = 256;

/// One node's unbroken time in the lead.
#[derive(Default)]
pub(super) struct Term {
    runners: JoinSet<()>,
    /// The sequence of the last crawl that it took up.
    last: u64,
}

impl Crawls {
    pub(crate) fn leads(&self) -> bool {
        self.leads.load(Relaxed)
    }
}

impl Service {
    /// Takes the lead if it is free, keeps it, or finds that it is lost.
    pub(crate) async fn contend(&self) -> Result<(), ServerError> {
        let (led, is_alone) = (self.crawls.leads(), !self.backend.is_shared());
        let leads = if led {
            is_alone || self.ledger.keep_lead().await?
        } else {
            self.ledger.take_lead(is_alone).await?
        };
        if leads == led {
            return Ok(());
        }
        let mut term = self.crawls.term.lock().await;
        self.crawls.leads.store(leads, Relaxed);
        if let Some(mut lost) = std::mem::replace(&mut *term, leads.then(Term::default)) {
            tracing::warn!("another node has taken over the crawls");
            // They are dropped, since to stop them would stop the work that the other has begun.
            lost.runners.shutdown().await;
            self.crawls.live.lock().clear();
        } else if !is_alone {
            tracing::info!("this node now runs the crawls");
        }
        Ok(())
    }

    /// If this node leads, runs the open crawls that it does not yet, whichever node accepted them.
    pub(crate) async fn take_up_crawls(&self) -> Result<(), ServerError> {
        let Some(term) = &mut *self.crawls.term.lock().await else { return Ok(()) };
        while term.runners.try_join_next().is_some() {}
        for job in self.ledger.open_jobs(term.last).await? {
            let sequence = job.sequence;
            term.runners.spawn(self.tasks.track_future(self.runner(job).await?.run()));
            term.last = sequence;
        }
        Ok(())
    }

    /// If this node leads, takes up what other nodes have left for it: crawls and orders.
    pub(crate) async fn collect_work(&self) -> Result<(), ServerError> {
        if !self.crawls.leads() {
            return Ok(());
        }
        // First, so that each order's crawl is among those taken up.
        let orders = self.ledger.take_orders().await?;
        self.take_up_crawls().await?;
        for (id, order) in orders {
            if let Some(live) = self.crawls.live(&id) {
                // Whoever left it looks for its effect in the ledger.
                tokio::spawn(async move { live.orders.send((order, oneshot::channel().0)).await });
            }
        }
        Ok(())
    }

    async fn runner(&self, job: Job) -> Result<Runner, ServerError> {
        let targets = self.ledger.targets(&job, 0..job.crawl.target_count).await?;
        let job = Arc::new(job);
        let (turns, own) = (self.crawls.turns.clone(), Arc::clone(&job));
        let place = spawn_blocking(move || turns.join(&own.crawl.id, &own.crawl.clients, &targets));
        let place = place.await.map_err(ServerError::records)?;
        let id = job.crawl.id.clone();
        let (published, job) = watch::channel(job);
        let (orders, commands) = mpsc::channel(1);
        let pages = broadcast::Sender::new(PAGE_BACKLOG);
        self.crawls.live.lock().insert(id, Live { job, orders, pages: pages.downgrade() });
        Ok(Runner { service: self.clone(), place, published, commands, pages })
    }
}
