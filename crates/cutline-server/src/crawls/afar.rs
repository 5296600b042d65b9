//! Steering and watching a crawl that another node runs, through the ledger.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{Job, Order};
use crate::{
    api::{Crawl, CrawlState},
    problem::{Code, Problem, Result},
    service::Service,
};

const POLL: Duration = Duration::from_millis(250);
/// Long enough for another node to take the lead, and then to stop the workers.
const PATIENCE: Duration = Duration::from_secs(45);

impl Order {
    /// What its giver is told of a crawl, unless that has yet to obey.
    fn outcome(self, job: &Job) -> Option<Result<Crawl>> {
        match (self, job.crawl.state) {
            (Self::Pause, CrawlState::Paused)
            | (Self::Resume, CrawlState::Queued | CrawlState::Running)
            | (Self::Cancel, CrawlState::Cancelled) => Some(Ok(job.crawl.clone())),
            (_, state) if state.is_final() => {
                Some(Err(Problem::new(Code::Conflict, format!("the crawl is {state}"))))
            }
            _ => None,
        }
    }
}

impl Service {
    pub(super) async fn steer_afar(&self, job: Arc<Job>, order: Order) -> Result<Crawl> {
        if let Some(outcome) = order.outcome(&job) {
            return outcome;
        }
        let id = job.crawl.id.clone();
        self.ledger.leave_order(&id, order).await?;
        let mut job = self.watch_afar(job);
        // A short crawl can be resumed and finish between two looks.
        let outcome = |job: &Job| match order {
            Order::Resume if job.crawl.state == CrawlState::Finished => Some(Ok(job.crawl.clone())),
            _ => order.outcome(job),
        };
        let obeyed = timeout(PATIENCE, job.wait_for(|job| outcome(job).is_some())).await;
        let outcome = obeyed.ok().and_then(Result::ok).and_then(|job| outcome(&job));
        self.ledger.withdraw_order(&id, order).await?;
        outcome.unwrap_or_else(|| {
            let why = if self.stopping.is_cancelled() {
                "the service is stopping"
            } else {
                "the node that runs the crawl has not answered"
            };
            Err(Problem::new(Code::Unavailable, why))
        })
    }

    /// A crawl as the ledger has it, until it ends or the service stops.
    pub(super) fn watch_afar(&self, mut known: Arc<Job>) -> watch::Receiver<Arc<Job>> {
        let ((published, job), service) = (watch::channel(Arc::clone(&known)), self.clone());
        tokio::spawn(self.stopping.clone().run_until_cancelled_owned(async move {
            while !known.crawl.state.is_final() && !published.is_closed() {
                sleep(POLL).await;
                // The upkeep reports a ledger that cannot be read.
                if let Ok(Some(now)) = service.ledger.job(&known.crawl.id).await
                    && (&now.crawl, &now.events) != (&known.crawl, &known.events)
                {
                    known = Arc::new(now);
                    published.send_replace(Arc::clone(&known));
                }
            }
        }));
        job
    }
}
