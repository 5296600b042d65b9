//! The gate that every request to a host passes, whoever its client is.

mod cap;
mod host;
mod local;
mod queue;
mod shared;
mod sockets;

use std::{net::IpAddr, time::Duration};

use async_trait::async_trait;
pub use cap::HostCap;
use cutline_core::{
    Client,
    pace::{Ceiling, HostSample, HostState, Outcome},
};
pub(crate) use local::LocalGate;
pub use shared::{PaceStore, PaceStoreError};
pub(crate) use sockets::Sockets;

/// Decides when each request may be sent.
#[async_trait]
pub(crate) trait Gate: Send + Sync {
    /// Waits for the request's turn. Dropping the future gives up its place.
    async fn enter(&self, ticket: &Ticket<'_>) -> Result<Box<dyn Pass>, Held>;

    fn cap(&self, host: &str, ceiling: Ceiling) -> HostCap;

    fn spare_hosts(&self) -> usize;

    fn states(&self) -> Vec<HostState>;

    fn restore(&self, state: &HostState);

    fn take_samples(&self) -> Vec<HostSample>;
}

/// The right to one request. Dropping it gives the right back and tells the gate nothing.
pub(crate) trait Pass: Send {
    fn finish(self: Box<Self>, outcome: Outcome);
}

/// What the gate knows of a request.
pub(crate) struct Ticket<'a> {
    pub(crate) host: &'a str,
    pub(crate) address: Option<IpAddr>,
    pub(crate) loopback: bool,
    pub(crate) client: &'a Client,
    pub(crate) crawl_delay: Option<Duration>,
    pub(crate) urgent: bool,
    pub(crate) max_hold: Duration,
}

/// The host is held for this much longer, which is more than the ticket will wait.
#[derive(Debug)]
pub(crate) struct Held(pub(crate) Duration);

#[cfg(test)]
mod tests;
