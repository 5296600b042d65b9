//! Cutline's crawl as a library: fetch, cut, render and index a site.
//!
//! A [`Platform`] is the one fetcher and the one renderer that everything goes through. It
//! [inspects](Platform::inspect) single pages and makes [`Crawl`]s, which fill a store that a
//! [`Store`](store::Store) then reads and searches.
//!
//! ```no_run
//! use cutline_crawl::{
//!     CrawlOptions, Platform, PlatformOptions,
//!     store::{Store, index::Query},
//! };
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let platform = Platform::new(PlatformOptions::default())?;
//! let crawl = platform.crawl(["https://example.com/".parse()?], CrawlOptions::default())?;
//! let summary = crawl.run("cutline-store").await?;
//! platform.shutdown().await;
//! println!("{} pages were cut", summary.tally.cut.count);
//!
//! for hit in Store::open("cutline-store")?.search(&Query::new("domain"))?.hits {
//!     println!("{}", hit.url);
//! }
//! # Ok(()) }
//! ```
//!
//! The types that cross this API are in the crates re-exported here, so one dependency is enough.

mod audit;
mod crawl;
mod engine;
mod error;
mod examine;
mod inspect;
mod options;
mod platform;
mod progress;
mod reindex;
#[doc(hidden)]
pub mod remote;
mod scope;
mod seen;
mod soft404;
mod target;
mod visit;

pub use audit::{for_each_audited, for_each_audited_with};
pub use crawl::{Crawl, CrawlHandle};
pub use cutline_core as core;
pub use cutline_fetch as fetch;
pub use cutline_page as page;
pub use cutline_render as render;
pub use cutline_store as store;
pub use error::SetupError;
pub use inspect::{InspectOptions, Inspection};
pub use options::CrawlOptions;
pub use platform::{Platform, PlatformOptions};
pub use progress::{Ending, Progress, Summary};
pub use reindex::{reindex, reindex_cluster};
pub use scope::{Pattern, PatternError};
pub use target::{Target, TargetError};
