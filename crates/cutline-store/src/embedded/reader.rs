//! Reading a store, during a crawl or after it.

use std::{cell::RefCell, io::Write, path::Path};

use cutline_core::{pace::HostSample, record::PageRecord};
use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};

use super::{
    directory::Directory,
    feed, memory, read,
    sql::{self, Cached, Json, Named},
};
use crate::{
    Change, StoreError, Tally, archive,
    folder::Folder,
    index::{Hits, Index, IndexError, Query},
};

/// A store, opened to be read. Any number may be open beside its one writer.
#[derive(Debug)]
pub struct Store {
    folder: Folder,
    db: Connection,
    directory: RefCell<Directory>,
    /// Opened at the first search, so that a damaged index stops nothing else.
    index: RefCell<Option<Index>>,
}

impl Store {
    /// Opens the store in the folder `dir`.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, StoreError> {
        let dir = dir.as_ref();
        let folder = Folder::open(dir)?;
        let db = folder
            .catalogue()
            .exists()
            .then(|| sql::open_reader(&folder.catalogue()))
            .transpose()?;
        match db {
            Some(db) if sql::has_schema(&db)? => {
                Ok(Self { folder, db, directory: RefCell::default(), index: RefCell::default() })
            }
            _ => Err(StoreError::Missing(dir.to_owned())),
        }
    }

    /// Searches the indexed pages.
    pub fn search(&self, query: &Query) -> Result<Hits, StoreError> {
        if !self.folder.index().exists() && feed::last_sequence(&self.db)? > 0 {
            return Err(IndexError::Other("its folder is missing".to_owned()).into());
        }
        let mut index = self.index.borrow_mut();
        let index = match &mut *index {
            Some(index) => index,
            unopened => unopened.insert(Index::open(self.folder.index())?),
        };
        Ok(index.search(query)?)
    }

    /// The names of the clients that have records.
    pub fn clients(&self) -> Result<Vec<String>, StoreError> {
        Ok(self
            .db
            .all("SELECT DISTINCT client FROM lanes ORDER BY client", [], |row| row.get(0))?)
    }

    /// Counts the URLs of `clients`, or of all if there are none.
    pub fn tally(&self, clients: &[&str]) -> Result<Tally, StoreError> {
        let _snapshot = self.db.unchecked_transaction()?;
        read::tally(&self.db, clients)
    }

    /// One client's record of a URL in normal form.
    pub fn page(&self, client: &str, url: &str) -> Result<Option<PageRecord>, StoreError> {
        Ok(self.id(client, url)?.map(|id| read::record(&self.db, id)).transpose()?.flatten())
    }

    /// The bytes behind one client's record of a URL in normal form.
    pub fn archived(
        &self,
        client: &str,
        url: &str,
    ) -> Result<Option<archive::Archived>, StoreError> {
        let location =
            self.id(client, url)?.map(|id| read::location(&self.db, id)).transpose()?.flatten();
        Ok(location.map(|at| archive::read(self.folder.archive(), at)).transpose()?)
    }

    /// A PNG of a page that an audit flagged.
    pub fn screenshot(&self, client: &str, url: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let id = self.id(client, url)?;
        Ok(self.db.first("SELECT png FROM screenshots WHERE url = ?", [id], |row| row.get(0))?)
    }

    /// Calls `each` with the record of every URL met, by client and then by URL.
    pub fn for_each_page<E: From<StoreError>>(
        &self,
        mut each: impl FnMut(PageRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        let query = "SELECT id FROM addresses ORDER BY client, url";
        let read = |row: &Row| read::record(&self.db, row.get(0)?);
        self.for_each(query, [], read, |record| record.map_or(Ok(()), &mut each))
    }

    /// Calls `each` with every change after the sequence number `after`, oldest first.
    pub fn for_each_change<E: From<StoreError>>(
        &self,
        after: u64,
        each: impl FnMut(Change) -> Result<(), E>,
    ) -> Result<(), E> {
        let query = "SELECT sequence, at, kind, addresses.url, client, reason
                     FROM changes JOIN addresses ON id = changes.url WHERE sequence > ? ORDER BY sequence";
        let read = |row: &Row| {
            let (sequence, at, Named(change), url, client, reason): (i64, _, _, _, _, _) =
                row.try_into()?;
            let at = Timestamp::from_millisecond(at).map_err(StoreError::catalogue)?;
            Ok(Change { sequence: sequence.cast_unsigned(), at, change, url, client, reason })
        };
        self.for_each(query, [i64::try_from(after).unwrap_or(i64::MAX)], read, each)
    }

    /// Calls `each` with every sample of a host's pace, oldest first.
    pub fn for_each_host_sample<E: From<StoreError>>(
        &self,
        each: impl FnMut(HostSample) -> Result<(), E>,
    ) -> Result<(), E> {
        let read = |row: &Row| Ok(row.get::<_, Json<_>>(0)?.0);
        self.for_each("SELECT sample FROM host_samples ORDER BY at, rowid", [], read, each)
    }

    /// Writes the whole archive as one `.warc.gz` file.
    pub fn write_warc(&self, out: &mut dyn Write) -> Result<(), StoreError> {
        match memory::archive_end(&self.db)? {
            Some(end) => Ok(archive::copy_to(self.folder.archive(), end, out)?),
            None => Ok(()),
        }
    }

    fn id(&self, client: &str, url: &str) -> rusqlite::Result<Option<i64>> {
        let mut directory = self.directory.borrow_mut();
        directory.catch_up(&self.db)?;
        Ok(directory.find(&self.db, client, url)?.map(|key| key.url))
    }

    fn for_each<T, E: From<StoreError>>(
        &self,
        query: &str,
        params: impl Params,
        read: impl Fn(&Row) -> Result<T, StoreError>,
        mut each: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut statement = self.db.prepare(query).map_err(StoreError::from)?;
        let mut rows = statement.query(params).map_err(StoreError::from)?;
        while let Some(row) = rows.next().map_err(StoreError::from)? {
            each(read(row)?)?;
        }
        Ok(())
    }
}
