//! A worker's time on one run of one crawl.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use cutline_crawl::{
    Platform,
    remote::{OrderError, Shift},
};
use cutline_store::{
    StoreError,
    catalogue::{LaneId, TaskId},
    cluster::Order,
};
use futures_util::FutureExt;
use tokio::time::sleep;
use tokio_util::task::TaskTracker;

use super::{counter::Counter, turns::Load};
use crate::queue::Delivery;

/// The longest time between two renewals, which is also how soon a stop is heard of.
const BEAT: Duration = Duration::from_secs(1);

pub(super) struct Stint {
    shift: Shift,
    counter: Arc<Counter>,
    run: u64,
    /// How many landings the shift has been told of.
    landings: AtomicU64,
    renders: TaskTracker,
}

impl Stint {
    pub(super) fn new(
        platform: &Platform,
        counter: Counter,
        order: &Order,
    ) -> Result<Self, OrderError> {
        let (catalogue, counter) = (Arc::new(counter.catalogue.clone()), Arc::new(counter));
        let shift = Shift::new(platform, &order.text, counter.crawl, catalogue, counter.clone())?;
        shift.land(&order.landings);
        let landings = AtomicU64::new(order.landings.len() as u64);
        Ok(Self { shift, counter, run: order.run, landings, renders: TaskTracker::new() })
    }

    pub(super) fn stop(&self) {
        self.shift.stop();
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.shift.stopped().now_or_never().is_some()
    }

    pub(super) fn load(&self) -> Load {
        self.counter.turns.lock().load()
    }

    /// Works until the run closes or the stint is stopped, and then gives back what is left. After
    /// an error its leases are left to expire, as those of a worker that died.
    pub(super) async fn run(&self) -> Result<(), StoreError> {
        let Counter { catalogue, crawl, holder, term, turns, poke, .. } = &*self.counter;
        let working = async {
            self.shift.fetch().await?;
            self.renders.close();
            self.renders.wait().await;
            Ok(())
        };
        let renewing = async {
            loop {
                sleep(BEAT.min(*term / 4)).await;
                if let Err(error) = self.renew().await {
                    break Err::<(), _>(error);
                }
            }
        };
        tokio::select! {
            worked = working => worked,
            failed = renewing => failed,
        }?;
        catalogue.release(*crawl, *holder).await?;
        turns.lock().end();
        poke.notify_one();
        Ok(())
    }

    /// Renews the leases, and catches up with the run: it may have closed, or gained origins.
    pub(super) async fn renew(&self) -> Result<(), StoreError> {
        let Counter { catalogue, crawl, holder, term, .. } = &*self.counter;
        let beat = catalogue.renew(*crawl, *holder, *term).await?;
        let Some(beat) = beat.filter(|beat| beat.run == self.run) else {
            self.stop();
            return Ok(());
        };
        if beat.landings != self.landings.load(Relaxed)
            && let Some(order) = catalogue.order(*crawl).await?
        {
            self.shift.land(&order.landings);
            self.landings.store(beat.landings, Relaxed);
        }
        Ok(())
    }

    pub(super) async fn take_turns(&self, turns: Vec<Delivery<LaneId>>) -> Result<(), StoreError> {
        let Counter { catalogue, crawl, news, .. } = &*self.counter;
        let ids: Vec<_> = turns.iter().map(|turn| turn.id).collect();
        let (lanes, memory) = catalogue.lanes(*crawl, &ids).await?;
        self.shift.recall(memory);
        let mut held = self.counter.turns.lock();
        for Delivery { id, receipt, .. } in turns.into_iter().filter(|_| !self.is_stopped()) {
            match lanes.iter().find(|lane| lane.id == id) {
                Some(lane) => held.begin(lane.clone(), receipt, self.shift.cap(lane)),
                None => receipt.acknowledge(),
            }
        }
        news.notify_one();
        Ok(())
    }

    /// Renders a page, unless another worker has it or has done it.
    pub(super) async fn render(&self, page: Delivery<TaskId>) -> Result<(), StoreError> {
        let _underway = self.renders.token();
        if self.is_stopped() {
            return Ok(());
        }
        for (task, parked) in self.counter.work(|work| work.renders = vec![page.id]).await?.renders
        {
            let (report, note) = tokio::select! {
                rendered = self.shift.render(task, &parked) => rendered,
                () = self.shift.stopped() => break,
            };
            let hand_in = |work: &mut cutline_store::cluster::Work| {
                (work.batch.reports, work.notes) = (vec![report], vec![note]);
            };
            self.counter.work(hand_in).await?;
            self.counter.poke.notify_one();
        }
        page.receipt.acknowledge();
        Ok(())
    }
}
