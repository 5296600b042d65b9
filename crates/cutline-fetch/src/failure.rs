//! Why there is no response.

use std::time::Duration;

use cutline_core::record::{Cause, Redirect};
use url::Url;

/// A fetch that ended without a response.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    /// Why, as a stable code.
    pub cause: Cause,
    /// Why, in words.
    pub message: String,
    /// Whether a later attempt may succeed.
    pub passing: bool,
    /// How long until another attempt makes sense, if that is known.
    pub retry_in: Option<Duration>,
    /// The hop that failed.
    pub url: Url,
    /// The hops before it.
    pub redirects: Vec<Redirect>,
}

/// A [`Failure`] as the stage that met it knows it.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub(crate) cause: Cause,
    pub(crate) message: String,
    pub(crate) passing: bool,
    pub(crate) retry_in: Option<Duration>,
}

impl Fault {
    pub(crate) fn lasting(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), passing: false, retry_in: None }
    }

    pub(crate) fn passing(cause: Cause, message: impl Into<String>) -> Self {
        Self { passing: true, ..Self::lasting(cause, message) }
    }

    pub(crate) fn retry_in(self, wait: Duration) -> Self {
        Self { retry_in: Some(wait), ..self }
    }

    pub(crate) fn at(self, url: Url, redirects: Vec<Redirect>) -> Failure {
        let Self { cause, message, passing, retry_in } = self;
        Failure { cause, message, passing, retry_in, url, redirects }
    }
}

impl From<Failure> for Fault {
    fn from(Failure { cause, message, passing, retry_in, .. }: Failure) -> Self {
        Self { cause, message, passing, retry_in }
    }
}

/// The start of some text from a server, quoted and escaped for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 80;
    let more = if text.len() > LONGEST { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(LONGEST)]))
}
