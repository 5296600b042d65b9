//! The service's own records: keys, accepted crawls and usage.

mod crawls;
mod lead;
mod migrate;
mod postgres;
mod sql;
mod sqlite;

use std::{collections::HashSet, sync::Arc};

use jiff::{Timestamp, civil::Date};
use uuid::Uuid;

pub use self::migrate::migrate;
use self::sql::{Database, Result, Row, Statement, sql};
use crate::{Key, Location, ServerError, api::Usage};

/// The steps from nothing to the present format, whose number is their count.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

#[derive(Clone)]
pub(crate) struct Ledger {
    database: Arc<dyn Database>,
    /// The name under which this node leads.
    node: Arc<str>,
}

impl Ledger {
    pub(crate) async fn open(location: &Location) -> Result<Self> {
        let database: Arc<dyn Database> = match location {
            Location::Folder(dir) => Arc::new(sqlite::Sqlite::open(dir.clone()).await?),
            Location::Cluster(options) => {
                Arc::new(postgres::Postgres::open(&options.database).await?)
            }
        };
        Ok(Self { database, node: Uuid::new_v4().to_string().into() })
    }

    /// Every key with its hash, oldest first.
    pub(crate) async fn keys(&self) -> Result<Vec<(String, Key)>> {
        let query = sql!(
            "SELECT hash, id, client, label, created, revoked FROM service_keys ORDER BY created, id"
        );
        self.all(query, |row| {
            let (hash, id, client, label) = (row.text()?, row.text()?, row.text(), row.text());
            Some((hash, Key { id, client, label, created_at: row.time()?, revoked_at: row.time() }))
        })
        .await
    }

    pub(crate) async fn add_key(&self, hash: &str, key: &Key) -> Result<()> {
        let (client, label) = (key.client.as_deref(), key.label.as_deref());
        let insert = "INSERT INTO service_keys VALUES ($1, $2, $3, $4, $5, NULL)";
        self.database
            .commit(vec![sql!(insert, &*key.id, hash, client, label, key.created_at)])
            .await
    }

    pub(crate) async fn revoke_key(&self, id: &str, at: Timestamp) -> Result<()> {
        self.database
            .commit(vec![sql!("UPDATE service_keys SET revoked = $2 WHERE id = $1", id, at)])
            .await
    }

    /// Adds to the usage figures, and to the hosts that each client has asked for.
    pub(crate) async fn add_usage(
        &self,
        usage: &[Usage],
        hosts: &[(String, String)],
    ) -> Result<()> {
        let usage = usage.iter().map(|Usage { day, client, fetches, crawled, renders, bytes }| {
            sql!(
                "INSERT INTO service_usage AS old VALUES ($1, $2, $3, $4, $5, $6)
                 ON CONFLICT (day, client) DO UPDATE SET fetches = old.fetches + $3,
                    crawled = old.crawled + $4, renders = old.renders + $5, bytes = old.bytes + $6",
                day.to_string(),
                &**client,
                *fetches,
                *crawled,
                *renders,
                *bytes,
            )
        });
        let hosts = hosts.iter().map(|(client, host)| {
            sql!(
                "INSERT INTO service_hosts VALUES ($1, $2) ON CONFLICT DO NOTHING",
                &**client,
                &**host
            )
        });
        self.database.commit(usage.chain(hosts).collect()).await
    }

    /// The usage of one client or of all from the day `since` on, newest first.
    pub(crate) async fn usage(&self, client: Option<&str>, since: Date) -> Result<Vec<Usage>> {
        let query = sql!(
            "SELECT * FROM service_usage WHERE client = coalesce($1, client) AND day >= $2
             ORDER BY day DESC, client",
            client,
            since.to_string(),
        );
        self.all(query, |row| {
            Some(Usage {
                day: row.text()?.parse().ok()?,
                client: row.text()?,
                fetches: row.number()?,
                crawled: row.number()?,
                renders: row.number()?,
                bytes: row.number()?,
            })
        })
        .await
    }

    /// The hosts that `client` has asked for.
    pub(crate) async fn hosts(&self, client: &str) -> Result<HashSet<String>> {
        self.all(sql!("SELECT host FROM service_hosts WHERE client = $1", client), Row::text).await
    }

    async fn all<T, C: FromIterator<T>>(
        &self,
        query: Statement,
        read: impl Fn(&mut Row) -> Option<T>,
    ) -> Result<C> {
        let rows = self.database.query(query).await?.iter_mut().map(read).collect::<Option<_>>();
        rows.ok_or_else(|| ServerError::records("a row is damaged"))
    }
}
