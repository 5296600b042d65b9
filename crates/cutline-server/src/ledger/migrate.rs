//! Moving the ledger of a folder into a cluster.

use std::path::Path;

use cutline_store::cluster::ClusterOptions;

use super::{
    Ledger,
    sql::{Statement, sql},
    sqlite,
};
use crate::{Location, ServerError};

/// How many rows cross at once. One may hold a thousand URLs.
const ROWS: u64 = 200;

/// How to read a part of each table, and to write one of its rows. A crawl's targets go before it.
const TABLES: [(&str, &str); 5] = [
    (
        "SELECT rowid, * FROM service_keys WHERE rowid > $1 ORDER BY rowid LIMIT $2",
        "INSERT INTO service_keys VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
    ),
    (
        "SELECT rowid, * FROM service_usage WHERE rowid > $1 ORDER BY rowid LIMIT $2",
        "INSERT INTO service_usage VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
    ),
    (
        "SELECT rowid, * FROM service_hosts WHERE rowid > $1 ORDER BY rowid LIMIT $2",
        "INSERT INTO service_hosts VALUES ($1, $2) ON CONFLICT DO NOTHING",
    ),
    (
        "SELECT rowid, * FROM service_targets WHERE rowid > $1 ORDER BY rowid LIMIT $2",
        "INSERT INTO service_targets VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
    ),
    (
        "SELECT sequence, * FROM service_crawls WHERE sequence > $1 ORDER BY sequence LIMIT $2",
        "INSERT INTO service_crawls VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO NOTHING",
    ),
];

/// Copies the keys, crawls and usage of the store in the folder `dir` into a cluster, once
/// [`cutline_store::cluster::migrate`] has copied its pages there. It may be repeated.
pub async fn migrate(dir: &Path, options: &ClusterOptions) -> Result<(), ServerError> {
    if !dir.join(sqlite::FILE).exists() {
        return Ok(());
    }
    let from = Ledger::open(&Location::Folder(dir.to_owned())).await?.database;
    let to = Ledger::open(&Location::Cluster(options.clone())).await?.database;
    for (select, insert) in TABLES {
        let mut after = Some(0);
        while let Some(last) = after.take() {
            let mut inserts = Vec::new();
            for mut row in from.query(sql!(select, last, ROWS)).await? {
                after = row.number();
                inserts.push(Statement(insert, row.0.collect()));
            }
            to.commit(inserts).await?;
        }
    }
    Ok(())
}
