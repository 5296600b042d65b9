//! Headers that belong to one origin.

use std::fmt;

use http::HeaderMap;
use url::Url;

/// Credentials, cookies or other headers that go to one origin and into no output.
#[derive(Clone)]
pub struct OriginHeaders {
    pub(crate) origin: String,
    pub(crate) headers: HeaderMap,
}

impl OriginHeaders {
    /// Sends `headers` with every request to the scheme, host and port of `origin`.
    pub fn new(origin: &Url, mut headers: HeaderMap) -> Self {
        headers.values_mut().for_each(|value| value.set_sensitive(true));
        Self { origin: origin.origin().ascii_serialization(), headers }
    }
}

impl fmt::Debug for OriginHeaders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OriginHeaders").field("origin", &self.origin).finish_non_exhaustive()
    }
}
