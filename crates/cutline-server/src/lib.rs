//! Cutline's service: one platform that many clients fetch, render and crawl through.
//!
//! ```no_run
//! use cutline_server::{Location, Server, ServerOptions};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let options = ServerOptions::new(Location::Folder("cutline-store".into()));
//! let server = Server::bind(options).await?;
//! println!("http://{}", server.address());
//! server.run().await;
//! # Ok(()) }
//! ```
//!
//! [`api`] has the types that its routes take and give, for callers in Rust.

pub mod api;
mod backend;
mod caller;
mod connections;
mod crawls;
mod door;
mod error;
mod extract;
mod fetching;
mod keys;
mod ledger;
mod meter;
mod metrics;
mod options;
mod pages;
mod problem;
mod routes;
mod search_console;
mod server;
mod service;
mod upkeep;
mod webhooks;

pub use error::ServerError;
pub use keys::{Key, Keys};
pub use ledger::migrate;
pub use options::{Location, ServerOptions};
pub use server::{Server, ServerHandle};
