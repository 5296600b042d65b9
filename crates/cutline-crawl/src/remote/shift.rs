//! One worker's part in a crawl: the usual engine and visits, with the renders apart.

use std::sync::Arc;

use bytes::Bytes;
use cutline_core::pace::Ceiling;
use cutline_fetch::HostCap;
use cutline_render::Renderer;
use cutline_store::{
    StoreError,
    catalogue::{Batch, Catalogue, CrawlId, Lane, Memory, Outcome, Report, Task},
    cluster::Note,
};
use jiff::Timestamp;

use super::{Desk, OrderError, note, order::Order, parked};
use crate::{
    CrawlHandle, Platform, Progress, SetupError,
    engine::{self, Engine},
    scope::Scope,
    visit::{Done, Visit, Visitor},
};

/// One worker's part in a crawl.
pub struct Shift {
    engine: Engine,
    ceiling: Option<Ceiling>,
}

/// How many pages a platform renders at once.
pub fn render_slots(platform: &Platform) -> Result<usize, SetupError> {
    platform.browsers().map(Renderer::concurrency)
}

/// Whether a platform would start to render a page at once.
pub fn has_idle_browser(platform: &Platform) -> bool {
    platform.browsers().is_ok_and(Renderer::has_room)
}

impl Shift {
    /// A shift on the crawl that `order` describes, whose stored records are in `catalogue`.
    pub fn new(
        platform: &Platform,
        order: &str,
        crawl: CrawlId,
        catalogue: Arc<dyn Catalogue>,
        desk: Arc<dyn Desk>,
    ) -> Result<Self, OrderError> {
        let order = Order::decode(order)?;
        let options = order.options()?;
        let scope = Scope::new(&order.targets, &options);
        let mut visitor =
            Visitor::new(platform.clone(), Arc::clone(&catalogue), scope, &options, None);
        visitor.are_reports_sure = false;
        let engine = Engine {
            catalogue,
            crawl,
            desk: Some(desk),
            visitor: Arc::new(visitor),
            fetcher: platform.fetcher.clone(),
            options,
            handle: CrawlHandle::default(),
        };
        Ok(Self { engine, ceiling: order.ceiling() })
    }

    /// Takes in the origins at which targets have landed, on any worker.
    pub fn land(&self, landings: &[(String, String)]) {
        for (from, to) in landings {
            self.engine.visitor.scope.land(from, to);
        }
    }

    /// Takes in what is remembered of some hosts. Their pace is shared, and fresher there, but
    /// may have lost a hold.
    pub fn recall(&self, memory: Memory) {
        let (fetcher, now) = (&self.engine.fetcher, Some(Timestamp::now()));
        let held = memory.hosts.into_iter().filter(|host| host.held_until > now);
        held.for_each(|host| fetcher.restore_host(host));
        memory.robots.into_iter().for_each(|copy| fetcher.restore_robots(copy));
    }

    /// Keeps a lane's host under the crawl's own ceiling, if it has one.
    pub fn cap(&self, lane: &Lane) -> Option<HostCap> {
        Some(self.engine.fetcher.cap_host(&lane.origin.parse().ok()?, self.ceiling?))
    }

    /// Fetches what the desk gives until [`Self::stop`], and hands in every outcome.
    pub async fn fetch(&self) -> Result<(), StoreError> {
        self.engine.run(Vec::new(), Batch::default()).await.map(drop)
    }

    /// Renders a page that some worker parked.
    pub async fn render(&self, task: Task, parked: &Bytes) -> (Report, Note) {
        let (_cap, visitor) = (self.cap(&task.lane), &self.engine.visitor);
        let visit = Visit { client: self.engine.client(&task.lane), task: Arc::new(task) };
        let Done { outcome, found, counts } = match parked::decode(parked) {
            Some((response, cold)) => {
                let render = async {
                    visitor.render(&visit, visitor.read_again(&visit, response, cold).await).await
                };
                engine::guarded(visitor, &visit, render).await
            }
            // It is fetched again.
            None => Done {
                outcome: Outcome::Retry(Timestamp::now()),
                found: Vec::new(),
                counts: Progress { retried: 1, ..Progress::default() },
            },
        };
        (Report::new(visit.task, outcome, found), note(counts, false))
    }

    /// Has [`Self::fetch`] return.
    pub fn stop(&self) {
        self.engine.handle.stop();
    }

    /// Waits for [`Self::stop`].
    pub async fn stopped(&self) {
        self.engine.handle.stopped().await;
    }
}
