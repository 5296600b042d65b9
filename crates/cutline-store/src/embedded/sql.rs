//! The connection to SQLite, and how values cross it.

use std::{error::Error, path::Path, str::FromStr, time::Duration};

use rusqlite::{
    Connection, OpenFlags, OptionalExtension, Params, Result, Row, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};

/// Opens the catalogue for its one writer, making it if need be.
pub(super) fn open_writer(path: &Path) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.set_prepared_statement_cache_capacity(64);
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
         PRAGMA synchronous = FULL;
         PRAGMA cache_size = -65536;
         PRAGMA wal_autocheckpoint = 16384;
         PRAGMA journal_size_limit = 134217728;",
    )?;
    if !has_schema(&db)? {
        db.execute_batch(concat!("BEGIN;", include_str!("schema.sql"), "COMMIT;"))?;
    }
    Ok(db)
}

pub(crate) fn open_reader(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(path, flags)?;
    db.busy_timeout(Duration::from_secs(30))?;
    Ok(db)
}

pub(super) fn has_schema(db: &Connection) -> Result<bool> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// Statements that are prepared once.
pub(super) trait Cached {
    /// Runs a statement, and gives how many rows it changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;
    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>>;
    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>>;
}

impl Cached for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.prepare_cached(sql)?.query_row(params, read).optional()
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(params, read)?.collect()
    }
}

/// An enum, stored under the name that it has in JSON.
pub(crate) struct Named<T>(pub(crate) T);

impl<T: FromStr<Err: Error + Send + Sync + 'static>> FromSql for Named<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map(Self).map_err(FromSqlError::other)
    }
}

/// The name that an enum is stored under.
pub(super) fn name(value: impl Into<&'static str>) -> &'static str {
    value.into()
}

/// A value stored as JSON.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: serde::de::DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: serde::Serialize> ToSql for Json<T> {
    fn to_sql(&self, assign: Assign) -> Result<()> {
        let json = serde_json::to_string(&self.0);
        json.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(assign)
    }
}
