//! Origins that are fetched from elsewhere.

use std::path::PathBuf;

use cutline_core::urls;
use url::{Position, Url};

use crate::{Reach, SetupError};

/// Fetches an origin from another origin or from a folder. Its URLs stay as they are in every
/// response and record.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub(super) from: Url,
    pub(super) to: Destination,
}

#[derive(Debug, Clone)]
pub(super) enum Destination {
    Origin(Url, Reach),
    Folder(PathBuf),
}

impl Mapping {
    /// Fetches the origin `from` at the origin `to`, which counts as named by the user.
    pub fn origin(from: Url, to: Url) -> Self {
        let reach = Reach::target(&to);
        Self { from, to: Destination::Origin(to, reach) }
    }

    /// Serves the origin `from` out of `dir`, as a static host would.
    pub fn folder(from: Url, dir: PathBuf) -> Self {
        Self { from, to: Destination::Folder(dir) }
    }

    /// The mapping with its folder's real path, if it can be served.
    pub(super) fn checked(mut self) -> Result<Self, SetupError> {
        let from = self.from.origin().ascii_serialization();
        let fail = |fault: String| SetupError::Mapping { from: from.clone(), fault };
        let check = |url: &Url| {
            let bare = urls::normalize(url.clone()).is_some_and(|normal| normal == *url)
                && &url[Position::BeforePath..] == "/";
            let fault = "write only a scheme, host and port, such as https://example.com";
            if bare { Ok(()) } else { Err(fail(fault.to_owned())) }
        };
        check(&self.from)?;
        match &mut self.to {
            Destination::Origin(to, _) => check(to)?,
            Destination::Folder(dir) => {
                let real = dir.canonicalize();
                *dir = real.map_err(|error| fail(format!("{}: {error}", dir.display())))?;
                if !dir.is_dir() {
                    return Err(fail(format!("{} is not a folder", dir.display())));
                }
            }
        }
        Ok(self)
    }
}

/// The path and query of `url` on the origin of `origin`.
pub(super) fn moved(url: &Url, origin: &Url) -> Url {
    let mut moved = origin.clone();
    moved.set_path(url.path());
    moved.set_query(url.query());
    moved
}
