//! Cutline's crawl on many machines, over NATS JetStream.
//!
//! A [`Cluster`] is one process's connection to NATS. Fetchers that take its
//! [`pace`](Cluster::pace) share one pace for each host.

mod connect;
mod error;
mod pace;

pub use connect::{Cluster, NatsOptions};
pub use error::ClusterError;
