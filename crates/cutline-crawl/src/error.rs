//! Why work cannot start.

use std::sync::Arc;

/// Why a [`Platform`](crate::Platform) or a [`Crawl`](crate::Crawl) cannot be set up as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The fetcher's options cannot be used.
    #[error(transparent)]
    Fetch(#[from] cutline_fetch::SetupError),
    /// Rendering is required, and there is no browser to do it.
    #[error(transparent)]
    Render(#[from] Arc<cutline_render::SetupError>),
    /// A target is not an HTTP or HTTPS URL.
    #[error("{0} cannot be fetched: only http and https are")]
    Scheme(url::Url),
    /// A crawl has no targets or no clients.
    #[error("a crawl needs at least one target and one client")]
    Empty,
}
