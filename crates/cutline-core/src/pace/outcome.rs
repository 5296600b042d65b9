//! How a request ended, as far as the pace is concerned.

use std::time::Duration;

/// What the end of a request says about its host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// A 2xx or 3xx, whose head took this long.
    Served(Duration),
    /// A 4xx other than 429: the host is up, and nothing else follows.
    Declined,
    /// A 429, or a 503 with `Retry-After`: the host asks for a pause, perhaps of a given length.
    Refused(Option<Duration>),
    /// A 502, 503 or 504, a timeout or a broken connection, for the URL with this hash.
    Unavailable(u64),
    /// Any other 5xx, for the URL with this hash.
    Broken(u64),
    /// The request was given up, or failed for a reason that is not the host's load.
    Abandoned,
}
