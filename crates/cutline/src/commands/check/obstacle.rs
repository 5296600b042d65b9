//! What keeps a check from passing, apart from its findings.

use cutline_core::record::State;
use cutline_crawl::CrawlOptions;
use cutline_store::Store;
use url::Url;

/// The most redirects that are traced from a target.
const MAX_HOPS: usize = 20;

/// Why a site cannot pass, whatever is ignored or accepted.
pub(super) enum Obstacle {
    /// Its targets answer, but with errors.
    ErrorPage(String),
    NotDone(String),
}

/// Each client must get a page from at least one target.
pub(super) fn obstacle(
    store: &Store,
    options: &CrawlOptions,
    targets: &[Url],
) -> anyhow::Result<Option<Obstacle>> {
    'clients: for client in &options.clients {
        let mut obstacle = None;
        for target in targets {
            let mut page = store.page(&client.name, target.as_str())?;
            for _ in 0..MAX_HOPS {
                let Some(hop) = page.take_if(|page| page.state == State::Redirected) else { break };
                page = store.page(&client.name, &hop.final_url)?;
            }
            let Some(page) = page else { continue };
            let reason =
                format!("{}: {}", page.url, page.reason.as_deref().unwrap_or("not fetched"));
            obstacle = match page.state {
                State::Indexed | State::Fetched | State::Duplicate | State::Noindex => {
                    continue 'clients;
                }
                State::Gone | State::Failed if page.fetch.is_some() => {
                    obstacle.or(Some(Obstacle::ErrorPage(format!("no target is a page; {reason}"))))
                }
                _ => obstacle
                    .or(Some(Obstacle::NotDone(format!("no target could be fetched; {reason}")))),
            };
        }
        return Ok(obstacle.or(Some(Obstacle::NotDone("no target could be fetched".to_owned()))));
    }
    Ok(None)
}
