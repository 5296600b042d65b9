//! Every request of a page, its frames and its workers: checked, fetched, recorded and answered.
//!
//! A redirect goes back to the browser, which asks for the next hop. So cookies and CORS work on
//! each hop as they do on the web, and each hop passes every check here.

mod ledger;
mod navigation;
mod policy;
mod queue;
mod stopwatch;
mod trackers;
mod translate;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use cutline_core::record::Cause;
use cutline_core::urls;
use cutline_fetch::{CacheMode, Fetcher, Follow, Reach, Request, Response};
use futures_util::FutureExt;
use http::header::RETRY_AFTER;
use http::{Method, StatusCode};
use ledger::Entry;
pub(crate) use ledger::Ledger;
pub(crate) use navigation::Navigation;
use policy::Refusal;
use queue::{Exchange, Outcome, Queue};
pub(crate) use stopwatch::Stopwatch;
use url::Url;

use crate::browser::Tab;
use crate::cdp::{Announcement, FrameAttached, Paused, ResourceType};
use crate::{Job, RenderOptions};

/// How long a request waits for another host than the page's, if that host is held back.
const OTHER_HOST_HOLD: Duration = Duration::from_secs(5);
/// When to render a page again whose host was too busy, and did not say for how long.
pub(crate) const POSTPONEMENT: Duration = Duration::from_secs(30);

/// What all attempts at one render share.
pub(crate) struct Scope<'a> {
    pub(crate) job: &'a Job,
    pub(crate) options: &'a RenderOptions,
    pub(crate) fetcher: &'a Fetcher,
    pub(crate) stopwatch: Stopwatch,
}

/// The requests of one attempt.
pub(crate) struct Traffic<'a> {
    scope: &'a Scope<'a>,
    tab: &'a Tab,
    ledger: &'a mut Ledger,
    queue: Queue,
    phase: Phase,
    /// The addresses that each frame's document may lead to.
    frames: HashMap<String, Reach>,
    /// The same, and the hops so far, for each request that was answered with a redirect.
    redirected: HashMap<String, (Reach, u8)>,
    /// The entries that pass for XHR, and the requests that were made with `fetch`.
    xhrs: Vec<(String, Entry)>,
    fetches: HashSet<String>,
    pub(crate) navigation: Navigation,
    /// The frames whose content is not the page's: errors, and those that ask not to be indexed.
    pub(crate) uncredited: HashSet<String>,
    /// Set once the page's own host was too busy to serve a resource.
    pub(crate) postponed: Option<Duration>,
}

#[derive(PartialEq)]
enum Phase {
    /// The browser has yet to ask for the page.
    Before,
    Open,
    Closed,
}

/// An answer whose turn has come.
pub(crate) struct Answer(Exchange, Outcome);

impl<'a> Traffic<'a> {
    pub(crate) fn new(scope: &'a Scope<'a>, tab: &'a Tab, ledger: &'a mut Ledger) -> Self {
        let page = &scope.job.response;
        Self {
            scope,
            tab,
            ledger,
            queue: Queue::default(),
            phase: Phase::Before,
            frames: HashMap::from([(tab.main_frame.clone(), page.reach.clone())]),
            redirected: HashMap::new(),
            xhrs: Vec::new(),
            fetches: HashSet::new(),
            navigation: Navigation::new(page),
            uncredited: HashSet::new(),
            postponed: None,
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    pub(crate) fn request(&mut self, paused: Box<Paused>) {
        let Scope { job, .. } = self.scope;
        let url = Url::parse(&paused.request.url).ok().and_then(urls::normalize);
        if self.phase == Phase::Before && self.is_navigation(&paused) {
            self.phase = Phase::Open;
            return translate::fulfil(&self.tab.browser, &paused, &job.response, &job.client);
        }
        // Anything before the page is the last word of an earlier one.
        let Some(url) = url.filter(|_| self.phase != Phase::Before) else {
            return translate::refuse(&self.tab.browser, &paused);
        };
        let kind = policy::kind_of(&paused);
        match self.admit(&paused, url.clone(), kind) {
            Ok((request, entry, hops)) => {
                if kind == ResourceType::Xhr {
                    self.xhrs.extend(paused.network_id.clone().zip(Some(entry)));
                }
                self.queue.push(Exchange { paused, entry, hops }, request);
                self.start();
            }
            Err(refusal) => {
                if kind == ResourceType::EventSource {
                    self.ledger.restless = Some("the page wanted an event stream");
                }
                self.ledger.refused(
                    &paused.request.method,
                    url.as_str(),
                    &kind.to_string(),
                    refusal,
                );
                translate::refuse(&self.tab.browser, &paused);
            }
        }
    }

    fn is_navigation(&self, paused: &Paused) -> bool {
        paused.resource_type == ResourceType::Document && paused.frame_id == self.tab.main_frame
    }

    /// Checks a request, enters it, and words it for the fetcher.
    fn admit(
        &mut self,
        paused: &Paused,
        url: Url,
        kind: ResourceType,
    ) -> Result<(Request, Entry, u8), Refusal> {
        let Scope { job, options, stopwatch, .. } = self.scope;
        let redirected = paused.redirected_request_id.as_ref();
        let (reach, hops) =
            redirected.and_then(|id| self.redirected.remove(id)).unwrap_or_else(|| {
                (self.frames.get(&paused.frame_id).cloned().unwrap_or_else(Reach::public), 0)
            });
        let is_own_host = url.host() == job.response.url.host();
        if self.is_navigation(paused) && self.phase == Phase::Open {
            self.navigation.leave(&url, job)?;
        }
        policy::check(
            paused,
            &url,
            options.skip_trackers && (!is_own_host || kind == ResourceType::Ping),
        )?;
        if self.phase == Phase::Closed {
            return Err(Refusal::new(Cause::RenderLimit, "the render ended first"));
        }
        if hops > job.client.max_redirects {
            let reason = format!("more than {} redirects", job.client.max_redirects);
            return Err(Refusal::new(Cause::TooManyRedirects, reason));
        }
        let body = translate::request_body(&paused.request);
        let entry = self.ledger.admit((&paused.request.method, &url, &body), kind, options)?;

        let mut request = Request::new(url, job.client.clone(), reach);
        request.method = paused.request.method.parse().unwrap_or_default();
        request.headers = translate::request_headers(&paused.request);
        request.body = body.into();
        request.limit = job.limit;
        request.follow = Follow::None;
        request.max_hold = if is_own_host { options.max_wait } else { OTHER_HOST_HOLD };
        request.urgent = true;
        request.waiting = Some(stopwatch.clock.clone());
        let is_static = matches!(kind, ResourceType::Script | ResourceType::Stylesheet);
        if is_static && request.method == Method::GET && !job.cold {
            request.cache = CacheMode::Use;
        }
        Ok((request, entry, hops))
    }

    fn start(&mut self) {
        let Scope { options, fetcher, stopwatch, .. } = self.scope;
        self.queue.start(|entry, request| {
            let allowed = self.ledger.sent(entry, options);
            let (fetcher, lap, time) = (Fetcher::clone(fetcher), stopwatch.lap(), options.request_timeout);
            async move {
                allowed.map_err(|refusal| (refusal, None))?;
                tokio::select! {
                    fetched = fetcher.fetch(request) => fetched.map_err(|failure| {
                        (Refusal::new(failure.cause, failure.message), failure.retry_in)
                    }),
                    () = lap.run_out(time) => {
                        Err((Refusal::new(Cause::Timeout, format!("not complete in {time:?}")), None))
                    }
                }
            }
            .boxed()
        });
    }

    /// Waits for the next answer. Cancel-safe.
    pub(crate) async fn next(&mut self) -> Answer {
        let (exchange, outcome) = self.queue.next().await;
        Answer(exchange, outcome)
    }

    /// Records an answer, and gives it to the page.
    pub(crate) fn deliver(&mut self, Answer(exchange, outcome): Answer) {
        let Exchange { paused, entry, hops } = exchange;
        let job = self.scope.job;
        if let Some(pause) = asked_pause(&outcome)
            && Url::parse(&paused.request.url)
                .is_ok_and(|url| url.host() == job.response.url.host())
        {
            self.postponed = self.postponed.max(Some(pause));
        }
        match outcome {
            Ok(response) => {
                self.ledger.fetched(entry, &response);
                if self.is_navigation(&paused) && !self.navigation.arrive(&response) {
                    translate::refuse(&self.tab.browser, &paused);
                } else {
                    self.note_lead(&paused, &response, hops);
                    translate::fulfil(&self.tab.browser, &paused, &response, &job.client);
                }
            }
            Err((refusal, _)) => {
                self.ledger.failed(entry, refusal);
                translate::refuse(&self.tab.browser, &paused);
            }
        }
        self.queue.handed(&paused);
        self.start();
    }

    /// Notes what a response means for the requests that it leads to, and for its frame.
    fn note_lead(&mut self, paused: &Paused, response: &Response, hops: u8) {
        let reach = response.reach.clone();
        if response.location.is_some() {
            self.redirected.insert(paused.request_id.clone(), (reach, hops.saturating_add(1)));
        } else if paused.resource_type == ResourceType::Document {
            self.frames.insert(paused.frame_id.clone(), reach);
            let document =
                cutline_page::read_links(&translate::source(response, &self.scope.job.client));
            let if_embedded = document.robots.iter().any(|rule| rule == "indexifembedded");
            if response.status.is_success() && (if_embedded || !document.noindex()) {
                self.uncredited.remove(&paused.frame_id);
            } else {
                self.uncredited.insert(paused.frame_id.clone());
            }
        }
    }

    pub(crate) fn frame_attached(&mut self, frame: FrameAttached) {
        if let Some(reach) = self.frames.get(&frame.parent_frame_id).cloned() {
            self.frames.insert(frame.frame_id, reach);
        }
    }

    pub(crate) fn announced(&mut self, announcement: Announcement) {
        if announcement.kind == Some(ResourceType::Fetch) {
            self.fetches.insert(announcement.request_id);
        }
    }

    pub(crate) fn consumed(&mut self, id: String) {
        self.queue.consumed(id);
    }

    /// Records something that the browser itself turned down.
    pub(crate) fn declined(&mut self, url: &str, kind: &str, reason: &str) {
        let Ok(mut url) = Url::parse(url) else { return };
        if url.set_password(None).and(url.set_username("")).is_ok() {
            self.ledger.refused(
                "GET",
                url.as_str(),
                kind,
                Refusal::new(Cause::ResourceKind, reason),
            );
        }
    }

    /// Stops what is under way, and refuses whatever comes later.
    pub(crate) fn close(&mut self) {
        self.phase = Phase::Closed;
        for exchange in self.queue.drain() {
            translate::refuse(&self.tab.browser, &exchange.paused);
        }
        for (_, entry) in self.xhrs.drain(..).filter(|(id, _)| self.fetches.contains(id)) {
            self.ledger.set_kind(entry, ResourceType::Fetch);
        }
    }
}

/// How long to stay away, if this outcome says that the host is too busy.
fn asked_pause(outcome: &Outcome) -> Option<Duration> {
    match outcome {
        Ok(Response { status, headers, .. }) => {
            let retry_after = headers.get(RETRY_AFTER);
            let is_busy = *status == StatusCode::TOO_MANY_REQUESTS
                || (*status == StatusCode::SERVICE_UNAVAILABLE && retry_after.is_some());
            // The host's gate keeps to the exact time; this only says when to queue again.
            let seconds = retry_after.and_then(|value| value.to_str().ok()?.parse().ok());
            is_busy.then(|| seconds.map_or(POSTPONEMENT, Duration::from_secs).min(POSTPONEMENT))
        }
        Err((refusal, retry_in)) => {
            (refusal.cause == Cause::HostUnavailable).then(|| retry_in.unwrap_or(POSTPONEMENT))
        }
    }
}
