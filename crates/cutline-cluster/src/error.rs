//! Why a node cannot do its work.

use std::error::Error;

pub(crate) type Cause = Box<dyn Error + Send + Sync>;

/// Why a node cannot join its cluster, or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClusterError {
    /// The options cannot be used.
    #[error("{0}")]
    Options(String),
    /// No server accepted the connection.
    #[error("cannot connect to NATS at {servers}: {fault}")]
    Connect {
        /// The servers, without any credentials.
        servers: String,
        /// What went wrong.
        fault: String,
    },
    /// JetStream does not work.
    #[error("cannot set up JetStream, which nats-server needs --jetstream for: {0}")]
    JetStream(String),
}
