//! What is remembered of a robots.txt between runs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The last good robots.txt of one origin, as it answered one user agent, and whether the origin
/// has failed since.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RobotsCopy {
    /// `scheme://host[:port]`.
    pub origin: String,
    /// Who asked: servers answer by user agent.
    pub user_agent: String,
    /// The file; empty if the origin answered that it has none.
    pub body: Vec<u8>,
    /// When the file was fetched; `None` if there has never been a good answer.
    pub fetched_at: Option<Timestamp>,
    /// Since when every attempt has failed, if the last one did.
    pub failing_since: Option<Timestamp>,
}

impl RobotsCopy {
    /// The copy of an origin that has not been asked yet.
    pub fn new(origin: impl Into<String>, user_agent: impl Into<String>) -> Self {
        Self { origin: origin.into(), user_agent: user_agent.into(), ..Self::default() }
    }
}
