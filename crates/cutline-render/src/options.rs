//! The settings of a renderer.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

/// The settings of a [`Renderer`](crate::Renderer), and the limits of each render.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RenderOptions {
    /// The browser, as a path or a name on `PATH`. By default the best one that is installed.
    pub browser: Option<PathBuf>,
    /// Renders at once, each in a browser of its own. By default one more than the cores, up to 16.
    pub concurrency: usize,
    /// The time of one render, its retry included and its wait for hosts left out: 20 s.
    pub timeout: Duration,
    /// The time of one of its requests, again without the wait: 8 s. An open request stops the
    /// page's clock, so this should leave time for the rest.
    pub request_timeout: Duration,
    /// How far a page's own clock runs before the page is captured: 6 s.
    pub page_time: Duration,
    /// Whether that clock is the real one. By default it jumps to the next timer when idle.
    pub real_time: bool,
    /// How long a render waits for its hosts' pace before it is postponed: 2 minutes.
    pub max_wait: Duration,
    /// The requests that one render may send: 500.
    pub max_requests: usize,
    /// The bytes of one render's resources together: 64 MiB.
    pub max_bytes: u64,
    /// The bytes of the rendered HTML: 32 MiB.
    pub max_dom_bytes: usize,
    /// The memory of a page's process: 1 GiB.
    pub max_memory: u64,
    /// The renders after which a browser is replaced: 250.
    pub recycle_after: u32,
    /// How long a browser with nothing to do is kept: 30 s.
    pub idle_timeout: Duration,
    /// Whether beacons and well-known analytics and ad hosts are skipped. They are by default.
    pub skip_trackers: bool,
    /// Where browsers keep their profile folders. By default the system's temporary folder.
    pub temp_dir: PathBuf,
}

impl Default for RenderOptions {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            browser: None,
            concurrency: (cores + 1).min(16),
            timeout: Duration::from_secs(20),
            request_timeout: Duration::from_secs(8),
            page_time: Duration::from_secs(6),
            real_time: false,
            max_wait: Duration::from_secs(120),
            max_requests: 500,
            max_bytes: 64 << 20,
            max_dom_bytes: 32 << 20,
            max_memory: 1 << 30,
            recycle_after: 250,
            idle_timeout: Duration::from_secs(30),
            skip_trackers: true,
            temp_dir: std::env::temp_dir(),
        }
    }
}
