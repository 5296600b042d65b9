//! The archive: WARC 1.1 of exactly the bytes that were kept.
//!
//! It is a folder of numbered segments, each a valid `.warc.gz` with a gzip member per record.
//! The catalogue says where it ends: [`ArchiveWriter::sync`] gives a [`Position`] to commit, and
//! [`ArchiveWriter::open`] drops whatever a crash left beyond it.

mod capture;
mod head;
mod reader;
mod record;
mod segment;
mod writer;

use std::path::{Path, PathBuf};
use std::{fmt, io};

pub use capture::Capture;
pub use reader::{Archived, copy_to, read};
pub(crate) use reader::{files, unpack};
use serde::{Deserialize, Serialize};
pub use writer::ArchiveWriter;
pub(crate) use writer::{warcinfo, warcinfo_of};

/// A segment ends before it would pass this size, unless one fetch alone does: the 1 GB that
/// WARC 1.1 recommends.
pub const SEGMENT_BYTES: u64 = 1_000_000_000;

/// A place between two records. Later places are greater, and the default is the start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The segment's number.
    pub segment: u32,
    /// The byte in that segment.
    pub offset: u64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "byte {} of {}", self.offset, segment::name(self.segment))
    }
}

/// Where the records of one fetch are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The segment's number.
    pub segment: u32,
    /// The byte at which the `response` record starts.
    pub offset: u64,
    /// The compressed length of all its records.
    pub length: u64,
}

impl Location {
    /// Where its last record ends.
    pub fn end(self) -> Position {
        Position { segment: self.segment, offset: self.offset + self.length }
    }
}

/// Why the archive could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArchiveError {
    /// The system refused, as on a full disk.
    #[error("cannot use the archive at {}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        #[source]
        error: io::Error,
    },
    /// Records that the catalogue counts on are missing. To go on, forget each fetch whose
    /// [`Location::end`] is past `whole`, and open the archive there.
    #[error(
        "the archive in {} should reach {committed}, but its last whole record ends at {whole}",
        dir.display()
    )]
    Short {
        /// The archive's folder.
        dir: PathBuf,
        /// Where it should end.
        committed: Position,
        /// Where its last whole record ends.
        whole: Position,
    },
    /// The bytes at a location are not the records that were written there.
    #[error("the archive is damaged at byte {offset} of {}", path.display())]
    Damaged {
        /// The segment.
        path: PathBuf,
        /// Where the records should start.
        offset: u64,
    },
    /// The destination of [`copy_to`] refused.
    #[error("cannot write the WARC file")]
    Output(#[source] io::Error),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> ArchiveError {
    |error| ArchiveError::Io { path: path.to_owned(), error }
}
