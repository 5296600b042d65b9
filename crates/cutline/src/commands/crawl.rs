//! `cutline crawl`.

use std::{path::Path, process::ExitCode, time::Duration};

use anyhow::{anyhow, bail};
use clap::Args;
use cutline_core::{Clients, record::State};
use cutline_crawl::{Ending, Summary};
use cutline_store::{Detail, Store};
use url::Url;

use crate::{
    args::{self, CrawlArgs, StoreArgs},
    exit::{self, usage},
    output::{FormatArgs, messages, progress, summary},
};

#[derive(Debug, Args)]
pub(crate) struct Crawl {
    #[command(flatten)]
    store: StoreArgs,
    /// Only follows links and records outcomes: no text, archive, render or index
    #[arg(long)]
    links_only: bool,
    /// Also reads past each cut, to report what was lost; for your own site
    #[arg(long, conflicts_with = "links_only")]
    audit: bool,
    /// Fetches what the store holds again, with conditional requests
    #[arg(long)]
    refresh: bool,
    /// Keeps the site fresh until stopped, coming back to each page as often as it changes
    #[arg(long)]
    watch: bool,
    /// With --watch, the shortest time between two looks at a page; the longest is 256 times that
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = args::period)]
    watch_interval: Duration,
    /// Names each URL and its outcome on standard error
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    crawl: CrawlArgs,
}

impl Crawl {
    pub(crate) async fn run(self, known: &Clients) -> anyhow::Result<ExitCode> {
        let store = self.store.folder()?;
        let (setup, mut options) = self.crawl.resolve(known)?;
        options.detail = match (self.links_only, self.audit) {
            (true, _) => Detail::Links,
            (_, true) => Detail::Audit,
            _ => Detail::Full,
        };
        options.refresh = self.refresh;
        options.watch = self.watch.then_some(self.watch_interval);
        if self.watch && options.max_pages.is_some() {
            return Err(usage(anyhow!("--watch never ends, so it cannot stop at --max-pages")));
        }
        let clients: Vec<_> = options.clients.iter().map(|client| client.name.clone()).collect();
        let mut crawl = setup.platform.crawl(setup.urls.clone(), options).map_err(usage)?;
        if self.verbose {
            crawl = crawl.on_page(|page| {
                let reason =
                    page.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                messages::note(&format!("{:<10} {}{reason}", page.state, page.url));
            });
        }
        let summary = progress::run(crawl, &store).await;
        setup.platform.shutdown().await;
        let summary = summary?;
        self.format.print(&summary, summary::write)?;
        if summary.ending == Ending::Stopped {
            return Ok(if self.watch { ExitCode::SUCCESS } else { exit::INTERRUPTED.into() });
        }
        require_an_answer(&summary, &store, &clients, &setup.urls)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Fails unless this run fetched something, or a target's answer from an earlier run stands.
pub(super) fn require_an_answer(
    summary: &Summary,
    store: &Path,
    clients: &[String],
    targets: &[Url],
) -> anyhow::Result<()> {
    if summary.run.fetched > 0 {
        return Ok(());
    }
    let (store, mut fault) = (Store::open(store)?, None);
    for (client, url) in
        clients.iter().flat_map(|client| targets.iter().map(move |url| (client, url)))
    {
        let Some(page) = store.page(client, url.as_str())? else { continue };
        if page.refresh_error.is_none() && (page.fetch.is_some() || page.state == State::Redirected)
        {
            return Ok(());
        }
        fault =
            fault.or(page.refresh_error.or(page.reason).map(|reason| format!("{url}: {reason}")));
    }
    bail!("no target could be fetched; {}", fault.unwrap_or_default())
}
