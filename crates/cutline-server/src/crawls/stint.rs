//! One unbroken run of a crawl.

use std::{sync::Arc, time::Duration};

use cutline_crawl::{Ending, Progress};
use tokio::time::{Instant, MissedTickBehavior, interval};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::{Command, Job, Order, runner::Runner};
use crate::{
    ServerError,
    api::{CrawlState, Usage},
};

/// How often its progress is shown and charged, and how often that is saved.
const TICK: Duration = Duration::from_millis(250);
const SAVE: Duration = Duration::from_secs(1);

/// What ended a stint.
pub(super) enum End {
    Final(CrawlState, Option<String>),
    Ordered(Command),
    /// The service is stopping, a quota is spent or the settings have changed.
    ForNow,
}

impl Runner {
    pub(super) async fn stint(&mut self) -> Result<End, ServerError> {
        self.end_broken_stint().await?;
        let (service, job) = (self.service.clone(), self.job());
        let fail = |reason| Ok(End::Final(CrawlState::Failed, Some(reason)));
        let at_max_pages =
            End::Final(CrawlState::Finished, Some("it reached max_pages".to_owned()));
        let mut options = match job.options(&service.clients(), service.give_up_after) {
            Ok(options) if options.max_pages == Some(0) => return Ok(at_max_pages),
            Ok(options) => options,
            Err(_) if self.lack().is_some() => return Ok(End::ForNow),
            Err(problem) => return fail(problem.detail),
        };
        let (clients, own_limit) = (options.clients.clone(), options.max_pages);
        let allowances =
            clients.iter().filter_map(|client| service.meter.allowance(client).unwrap_or(Some(0)));
        // One that watches does not end when its ration is spent, and so would never get the next day's.
        if options.watch.is_none() {
            options.max_pages = allowances.chain(own_limit).min();
        }
        let is_rationed = options.max_pages != own_limit;

        let targets = service.ledger.targets(&job, 0..job.crawl.target_count).await?;
        for client in &job.crawl.clients {
            service.meter.charge(
                client,
                &Usage::default(),
                targets.iter().filter_map(Url::host_str),
            );
        }
        let pages = self.pages.clone();
        let crawl = match service.platform.crawl(targets, options) {
            Ok(crawl) => crawl.on_page(move |page| {
                if pages.receiver_count() > 0 {
                    let _ = pages.send(page.into());
                }
            }),
            Err(error) => return fail(error.to_string()),
        };
        self.enter(CrawlState::Running, None).await?;

        let (handle, own, place) = (crawl.handle(), service.clone(), self.place.clone());
        let running = tokio::spawn(async move { own.backend.run(crawl, &place).await });
        let mut running = AbortOnDropHandle::new(running);
        let (mut ticks, mut saved) = (interval(TICK), (job.crawl.progress, Instant::now()));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut is_stopping, mut ordered) = (false, None);
        let summary = loop {
            tokio::select! {
                summary = &mut running => break summary,
                () = service.stopping.cancelled(), if !is_stopping => is_stopping = true,
                Some(command) = self.commands.recv(), if !is_stopping => match command {
                    (Order::Resume, _) => self.obey(command).await,
                    _ => (is_stopping, ordered) = (true, Some(command)),
                },
                _ = ticks.tick() => {
                    let progress = self.account(handle.progress());
                    if progress != saved.0 && saved.1.elapsed() >= SAVE {
                        // Only the counts are at stake, and the next save has them too.
                        let _ = service.ledger.save_job(&self.job()).await;
                        saved = (progress, Instant::now());
                    }
                    is_stopping |= self.lack().is_some()
                        || job.clients(&service.clients()).is_ok_and(|now| now != clients);
                }
            }
            if is_stopping {
                handle.stop();
            }
        };
        self.account(handle.progress());
        if matches!(summary, Ok(Ok(_))) {
            self.forget_stint();
        }
        // An order that crossed with the crawl's own end finds it finished.
        let is_finished = matches!(&summary, Ok(Ok(summary)) if summary.ending == Ending::Finished);
        if let Some(command) = ordered.filter(|_| !is_finished) {
            return Ok(End::Ordered(command));
        }
        let summary = summary.map_err(ServerError::records)??;
        Ok(match summary.ending {
            Ending::MaxPages
                if is_rationed && (summary.run.visited > 0 || self.lack().is_some()) =>
            {
                End::ForNow
            }
            Ending::MaxPages if own_limit.is_some() => at_max_pages,
            Ending::Stopped => {
                service.ledger.save_job(&self.job()).await?;
                End::ForNow
            }
            _ => End::Final(CrawlState::Finished, None),
        })
    }

    /// A cluster's workers go on with a stint whose node has died or lost the store. This stops
    /// them, and counts what they did meanwhile.
    pub(super) async fn end_broken_stint(&self) -> Result<(), ServerError> {
        let job = self.job();
        if job.before_stint.is_some() {
            if let Some(done) = self.service.backend.halt(&job.crawl.id).await? {
                self.account(done);
            }
            self.forget_stint();
        }
        Ok(())
    }

    fn forget_stint(&self) {
        self.published.send_if_modified(|job| {
            Arc::make_mut(job).before_stint = None;
            // Watchers do not see this field.
            false
        });
    }

    /// Shows what the stint has `done` on top of earlier ones, charges what is new, and gives the sum.
    fn account(&self, done: Progress) -> Progress {
        let job = self.job();
        let before = job.crawl.progress;
        let Some(mut now) = job.before_stint.filter(|_| done != Progress::default()) else {
            return before;
        };
        now += done;
        now.queued = done.queued;
        if now == before {
            return now;
        }
        let mut job = Job::clone(&job);
        job.crawl.progress = now;
        // The clients of one crawl are charged alike.
        let sharers = job.crawl.clients.len() as u64;
        let share = |now: u64, before: u64| (now / sharers).saturating_sub(before / sharers);
        let used = Usage {
            crawled: share(now.fetched, before.fetched),
            renders: share(now.rendered, before.rendered),
            bytes: share(now.bytes, before.bytes),
            ..Usage::default()
        };
        for client in &job.crawl.clients {
            self.service.meter.charge(client, &used, None);
        }
        self.published.send_replace(job.into());
        now
    }
}
