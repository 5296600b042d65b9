//! A browser's folder on disk.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

const PREFIX: &str = "cutline-browser-";
/// A younger folder may be one whose owner is about to lock it.
const STALE_AFTER: Duration = Duration::from_secs(60);

/// A private folder that is locked while it is in use, and removed when dropped.
pub(super) struct Profile {
    folder: TempDir,
    _lock: File,
}

impl Profile {
    pub(super) fn create(parent: &Path) -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let private = fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        // Where there are no locks, no sweep can take this one either.
        let _ = lock.try_lock();
        Ok(Self { folder, _lock: lock })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes the profiles that nobody owns, as after a power cut.
pub(crate) fn sweep_profiles(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_stale = || {
            let folder = entry.metadata().ok().filter(fs::Metadata::is_dir)?;
            let age = folder.modified().ok()?.elapsed().ok()?;
            Some(age > STALE_AFTER && File::open(entry.path()).ok()?.try_lock().is_ok())
        };
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_stale() == Some(true) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
