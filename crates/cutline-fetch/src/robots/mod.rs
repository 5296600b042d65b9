//! robots.txt: fetched once for all who ask, for each origin and user agent.

mod standing;

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use cutline_core::{
    RobotsPolicy,
    pace::MAX_CRAWL_DELAY,
    record::{Cause, Truncation},
    robots::{Robots, RobotsCopy},
    urls,
};
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use parking_lot::Mutex;

use self::standing::Standing;
use crate::{
    Failure, Request, Response, WaitClock, exchange::Purpose, failure::Fault, fetcher::Engine,
    lru::SizedLru,
};

/// The memory for files in use, and again for copies that wait to be taken.
const MAX_BYTES: u64 = 64 << 20;
/// What an entry is taken to need beside its file.
const OVERHEAD: u64 = 768;

const PATH: &str = "/robots.txt";

pub(crate) struct RobotsCache {
    by_origin: Mutex<SizedLru<Vec<Arc<Entry>>>>,
    changed: Mutex<SizedLru<RobotsCopy>>,
}

struct Entry {
    user_agent: String,
    standing: Mutex<Standing>,
    /// Held by the request that is fetching the file.
    fetching: tokio::sync::Mutex<()>,
    waiting: WaitClock,
}

pub(crate) fn no_rules() -> Arc<Robots> {
    static NONE: LazyLock<Arc<Robots>> = LazyLock::new(|| Robots::parse(b"").into());
    NONE.clone()
}

impl Engine {
    /// Checks `request` against robots.txt, and gives the `Crawl-delay` to keep.
    pub(crate) async fn permission(&self, request: &Request) -> Result<Option<Duration>, Fault> {
        let Request { url, client, .. } = request;
        if client.robots == RobotsPolicy::Ignore || (url.path() == PATH && url.query().is_none()) {
            return Ok(None);
        }
        let rules = self.rules(request).await?;
        let verdict = rules.verdict(&client.robots_tokens, client.robots, url);
        if !verdict.allowed {
            let line = verdict.line.map(|line| format!(", line {line}")).unwrap_or_default();
            let rule = verdict.rule.unwrap_or_default();
            return Err(Fault::lasting(
                Cause::Robots,
                format!("forbidden by robots.txt{line}: {rule}"),
            ));
        }
        let delay =
            client.crawl_delay.then(|| rules.crawl_delay(&client.robots_tokens, client.robots));
        Ok(delay.flatten().map(|delay| delay.min(MAX_CRAWL_DELAY)))
    }

    /// The rules for the origin and client of `request`.
    pub(crate) async fn rules(&self, request: &Request) -> Result<Arc<Robots>, Fault> {
        let entry = self.robots.entry(urls::origin(&request.url), &request.client.user_agent);
        {
            let (mut standing, now) = (entry.standing.lock(), Timestamp::now());
            if !standing.is_due(now) {
                return standing.rules(&request.client, now);
            }
        }
        entry.waiting.shared_with(request.waiting.as_ref(), self.renew(&entry, request)).await?;
        entry.standing.lock().rules(&request.client, Timestamp::now())
    }

    /// Fetches the file, unless another request has just done so. Boxed, as it is itself a fetch.
    fn renew<'a>(
        &'a self,
        entry: &'a Entry,
        asker: &'a Request,
    ) -> BoxFuture<'a, Result<(), Fault>> {
        Box::pin(async move {
            let _fetching = entry.fetching.lock().await;
            if !entry.standing.lock().is_due(Timestamp::now()) {
                return Ok(());
            }
            let mut request =
                Request::new(asker.url.clone(), asker.client.clone(), asker.reach.clone());
            request.url.set_path(PATH);
            request.url.set_query(None);
            request.urgent = true;
            request.max_hold = asker.max_hold;
            request.waiting = Some(entry.waiting.clone());
            let file = file(self.follow(&request, Purpose::Robots).await);

            let mut standing = entry.standing.lock();
            match file {
                Ok(body) => standing.fetched(body, Timestamp::now()),
                // The server was not asked, so nothing was learnt.
                Err(fault) if fault.cause == Cause::HostUnavailable => return Err(fault),
                Err(fault) => standing.failed(fault, Timestamp::now()),
            }
            let copy = standing.copy.clone();
            drop(standing);
            self.robots.record(copy);
            Ok(())
        })
    }
}

/// The file that an answer amounts to: an empty one if the origin has none.
fn file(answer: Result<Response, Failure>) -> Result<Vec<u8>, Fault> {
    let unreachable = |why: &str| {
        let message = format!("robots.txt cannot be read, so nothing is fetched: {why}");
        Fault::passing(Cause::RobotsUnreachable, message)
    };
    match answer {
        Ok(response) if response.status.is_success() => match response.record.truncated {
            None | Some(Truncation::Length) => Ok(response.body.to_vec()),
            Some(Truncation::Time) => Err(unreachable("it did not end in time")),
            Some(_) => Err(unreachable(
                response.record.warnings.last().map_or("it is incomplete", String::as_str),
            )),
        },
        Ok(response) if matches!(response.status.as_u16(), 429 | 500..) => {
            let fault = unreachable(&format!("the server answered {}", response.status.as_u16()));
            Err(Fault { retry_in: response.retry_after(), ..fault })
        }
        Ok(_) => Ok(Vec::new()),
        Err(failure) => match failure.cause {
            Cause::RedirectLoop | Cause::TooManyRedirects | Cause::BadRedirect => Ok(Vec::new()),
            Cause::HostUnavailable => Err(failure.into()),
            // No page of this origin could be fetched either.
            Cause::Dns | Cause::Connect | Cause::Tls | Cause::PrivateAddress
                if failure.redirects.is_empty() =>
            {
                Err(failure.into())
            }
            _ => Err(Fault { passing: failure.passing, ..unreachable(&failure.message) }),
        },
    }
}

impl RobotsCache {
    pub(crate) fn new() -> Self {
        Self {
            by_origin: Mutex::new(SizedLru::new(MAX_BYTES)),
            changed: Mutex::new(SizedLru::new(MAX_BYTES)),
        }
    }

    fn entry(&self, origin: &str, user_agent: &str) -> Arc<Entry> {
        let mut by_origin = self.by_origin.lock();
        let known = by_origin
            .get(origin)
            .and_then(|all| all.iter().find(|entry| entry.user_agent == user_agent));
        if let Some(entry) = known {
            return entry.clone();
        }
        let entry = Arc::new(Entry {
            user_agent: user_agent.to_owned(),
            standing: Mutex::new(Standing::new(RobotsCopy::new(origin, user_agent))),
            fetching: tokio::sync::Mutex::default(),
            waiting: WaitClock::new(),
        });
        weigh(&mut by_origin, origin, Some(entry.clone()));
        entry
    }

    fn record(&self, copy: RobotsCopy) {
        weigh(&mut self.by_origin.lock(), &copy.origin, None);
        let (key, size) = (format!("{} {}", copy.origin, copy.user_agent), copy.body.len() as u64);
        self.changed.lock().insert(&key, copy, size + OVERHEAD);
    }

    pub(crate) fn take_copies(&self) -> Vec<RobotsCopy> {
        self.changed.lock().drain().collect()
    }

    pub(crate) fn restore(&self, copy: RobotsCopy) {
        let origin = copy.origin.clone();
        self.entry(&origin, &copy.user_agent).standing.lock().restore(copy);
        weigh(&mut self.by_origin.lock(), &origin, None);
    }
}

/// Puts an origin's entries back with their present size: each file is held as text and as rules.
fn weigh(by_origin: &mut SizedLru<Vec<Arc<Entry>>>, origin: &str, new: Option<Arc<Entry>>) {
    let mut entries = by_origin.remove(origin).unwrap_or_default();
    entries.extend(new);
    let size = |entry: &Arc<Entry>| 3 * entry.standing.lock().copy.body.len() as u64 + OVERHEAD;
    let size = entries.iter().map(size).sum();
    by_origin.insert(origin, entries, size);
}
