//! Fetches that a caller waits for.

use std::{sync::Arc, time::Duration};

use cutline_core::{
    Client, RenderMode,
    record::{Cause, PageRecord},
    urls,
};
use cutline_crawl::{InspectOptions, Inspection, Target};
use cutline_fetch::Reach;
use futures_util::{StreamExt, stream};
use tokio::time::timeout;
use url::{Host, Url};

use crate::{
    api::{BatchRequest, FetchRequest, Format, Usage},
    caller::Caller,
    meter::Admission,
    problem::{Code, Problem, Result},
    service::Service,
};

const MAX_URL: usize = 8192;
const MAX_BATCH: usize = 100;
/// How many of a batch's URLs are under way at once.
const BATCH_WIDTH: u32 = 8;
/// The most single fetches that are rendering or waiting to.
pub(crate) const MAX_RENDERS: usize = 64;
/// The longest that a caller is kept waiting for one URL.
const PATIENCE: Duration = Duration::from_secs(180);

/// How much is made of a URL.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Fetch,
    Load,
    Inspect,
}

/// What is done for each URL of a request.
struct Errand {
    client: Arc<Client>,
    depth: Depth,
    options: InspectOptions,
}

impl Errand {
    fn new(service: &Service, mut client: Arc<Client>, request: &FetchRequest) -> Result<Self> {
        let needs_browser = matches!(request.format, Some(Format::Dom | Format::Screenshot));
        let render = match request.render {
            Some(RenderMode::Never) if needs_browser => {
                return Err(Problem::invalid("render: this format needs a render"));
            }
            _ if needs_browser => RenderMode::Always,
            None if request.audit => service.render.unwrap_or(client.render),
            asked => asked.unwrap_or(RenderMode::Never),
        };
        let depth = match (request.audit, request.parse || render != RenderMode::Never) {
            (true, _) => Depth::Inspect,
            (_, true) => Depth::Load,
            _ => Depth::Fetch,
        };
        if depth != Depth::Fetch && client.render != render {
            Arc::make_mut(&mut client).render = render;
        }
        let mut options = InspectOptions::default();
        options.reach = Some(Reach::public());
        options.screenshot = request.format == Some(Format::Screenshot);
        Ok(Self { client, depth, options })
    }

    fn may_render(&self) -> bool {
        self.depth != Depth::Fetch && self.client.render != RenderMode::Never
    }
}

impl Service {
    /// Fetches one URL for a caller, ahead of crawls.
    pub(crate) async fn examine(
        &self,
        caller: &Caller,
        request: &FetchRequest,
    ) -> Result<Inspection> {
        Ok(self.examine_and_hold(caller, request).await?.0)
    }

    /// As [`Self::examine`], and the fetch counts as under way until its admission is dropped.
    pub(crate) async fn examine_and_hold(
        &self,
        caller: &Caller,
        request: &FetchRequest,
    ) -> Result<(Inspection, Admission)> {
        let errand = Errand::new(self, self.client(caller, request.client.as_deref())?, request)?;
        let url = web_url(&request.url)?;
        let _room = errand.may_render().then(|| self.room_to_render(1)).transpose()?;
        let admission = self.meter.admit(&errand.client, 1, 1)?;
        let page = self.run(&errand, &url).await?;
        if page.record.cause == Some(Cause::PrivateAddress) && page.record.final_url == url.as_str()
        {
            return Err(private(&url));
        }
        Ok((page, admission))
    }

    /// Fetches several URLs, and gives their records in the same order.
    pub(crate) async fn batch(
        &self,
        caller: &Caller,
        batch: BatchRequest,
    ) -> Result<Vec<PageRecord>> {
        let BatchRequest { urls, client, render, parse } = batch;
        let client = self.client(caller, client.as_deref())?;
        if urls.len() > MAX_BATCH {
            let detail =
                format!("a batch takes {MAX_BATCH} URLs; for more, start a crawl with max_depth 0");
            return Err(Problem::new(Code::TooLarge, detail));
        }
        let urls = web_urls("urls", &urls)?;
        let mut errand =
            Errand::new(self, client, &FetchRequest { render, parse, ..<_>::default() })?;
        errand.options.urgent = false;
        let width = BATCH_WIDTH.min(urls.len() as u32);
        let _room = errand.may_render().then(|| self.room_to_render(width)).transpose()?;
        let admission = self.meter.admit(&errand.client, urls.len() as u64, width)?;
        let errand = &errand;
        let records = stream::iter(urls).map(|url| async move {
            match self.run(errand, &url).await {
                Err(late) if late.code == Code::Busy => {
                    let mut record = PageRecord::new(url, &*errand.client.name);
                    record.conclude(Cause::HostUnavailable, late.detail);
                    Ok(record)
                }
                page => Ok(page?.record),
            }
        });
        records.buffered(admission.width as usize).collect::<Vec<_>>().await.into_iter().collect()
    }

    /// Refuses a URL whose host is written as a private address. A name is checked when it is used.
    pub(crate) async fn check_address(&self, url: &Url) -> Result<()> {
        let needs_lookup = matches!(url.host(), Some(Host::Domain(name)) if name.rsplit('.').next() != Some("localhost"));
        if needs_lookup {
            return Ok(());
        }
        self.platform.fetcher().check_address(url, &Reach::public()).await.map_err(|_| private(url))
    }

    fn room_to_render(&self, renders: u32) -> Result<tokio::sync::SemaphorePermit<'_>> {
        self.renders.try_acquire_many(renders).map_err(|_| {
            Problem::new(Code::Busy, format!("the service has its {MAX_RENDERS} renders under way"))
        })
    }

    async fn run(
        &self,
        Errand { client, depth, options }: &Errand,
        url: &Url,
    ) -> Result<Inspection> {
        let page = timeout(PATIENCE, async {
            match depth {
                Depth::Fetch => Ok(self.platform.fetch(url, client, options).await),
                Depth::Load => Box::pin(self.platform.load(url, client, options)).await,
                Depth::Inspect => Box::pin(self.platform.inspect(url, client, options)).await,
            }
        });
        let late =
            |_| Problem::new(Code::Busy, "it took more than three minutes at its host's pace");
        let page = page.await.map_err(late)?.map_err(Problem::invalid)?;
        let (renders, bytes) = (page.record.rendered.is_some().into(), page.body.len() as u64);
        let was_asked = page.record.cause != Some(Cause::PrivateAddress);
        let host = url.host_str().filter(|_| was_asked);
        self.meter.charge(&client.name, &Usage { renders, bytes, ..Usage::default() }, host);
        Ok(page)
    }
}

/// A URL from a caller, in normal form. It is never a file or a folder.
pub(crate) fn web_url(typed: &str) -> Result<Url> {
    if typed.len() > MAX_URL {
        return Err(Problem::invalid(format!("a URL may have at most {MAX_URL} bytes")));
    } else if typed.trim_start().starts_with(['@', '.', '/', '~']) {
        return Err(Problem::invalid(format!(
            "{typed:?} is not a URL; the service reads no files"
        )));
    }
    let url = urls::parse_typed(typed).map_err(|error| match Url::parse(typed) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Problem::invalid("the service sends no user names or passwords")
        }
        _ => Problem::invalid(error),
    })?;
    if urls::origin(&url) == Target::FOLDER_ORIGIN {
        return Err(Problem::invalid(format!("{url} names a folder; the service reads no files")));
    }
    Ok(url)
}

/// The URLs in a field that needs at least one.
pub(crate) fn web_urls(field: &str, typed: &[String]) -> Result<Vec<Url>> {
    if typed.is_empty() {
        return Err(Problem::invalid(format!("{field}: give at least one URL")));
    }
    let read = |(at, typed): (usize, &String)| {
        web_url(typed).map_err(|fault| Problem::invalid(format!("{field}[{at}]: {}", fault.detail)))
    };
    typed.iter().enumerate().map(read).collect()
}

fn private(url: &Url) -> Problem {
    let host = url.host_str().unwrap_or_default();
    let detail =
        format!("{host} is a private address, which only the service's --allow-net can permit");
    Problem::new(Code::PrivateAddress, detail)
}
