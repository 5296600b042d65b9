//! Which node runs the crawls, and the orders that other nodes leave for it.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    Ledger,
    sql::{Result, Statement, sql},
};
use crate::crawls::Order;

/// How long the lead stays with a node that has fallen silent.
const TERM: Duration = Duration::from_secs(10);

impl Ledger {
    /// Takes the lead if it is free, or in any case with `by_force`. Says whether this node has it.
    pub(crate) async fn take_lead(&self, by_force: bool) -> Result<bool> {
        let now = Timestamp::now();
        let take = sql!(
            "UPDATE service_lead SET node = $1, expires = $2 WHERE node = $1 OR expires < $3
             RETURNING node",
            &*self.node,
            now + TERM,
            if by_force { Timestamp::MAX } else { now },
        );
        Ok(!self.database.query(take).await?.is_empty())
    }

    /// Renews the lead, unless another node has had it since this one took it.
    pub(crate) async fn keep_lead(&self) -> Result<bool> {
        self.lead_until(Timestamp::now() + TERM).await
    }

    pub(crate) async fn give_up_lead(&self) -> Result<()> {
        self.lead_until(Timestamp::UNIX_EPOCH).await.map(drop)
    }

    async fn lead_until(&self, end: Timestamp) -> Result<bool> {
        let renew = "UPDATE service_lead SET expires = $2 WHERE node = $1 RETURNING node";
        Ok(!self.database.query(sql!(renew, &*self.node, end)).await?.is_empty())
    }

    /// Fails a transaction unless this node has the lead, by writing a null where none may be.
    pub(super) fn fence(&self) -> Statement {
        sql!("UPDATE service_lead SET node = CASE WHEN node = $1 THEN node END", &*self.node)
    }

    pub(crate) async fn leave_order(&self, crawl: &str, order: Order) -> Result<()> {
        let leave = "INSERT INTO service_orders VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.database.commit(vec![sql!(leave, crawl, order.to_string())]).await
    }

    pub(crate) async fn withdraw_order(&self, crawl: &str, order: Order) -> Result<()> {
        let withdraw = "DELETE FROM service_orders WHERE crawl = $1 AND action = $2";
        self.database.commit(vec![sql!(withdraw, crawl, order.to_string())]).await
    }

    /// Removes the orders that were left, and gives each with its crawl's id.
    pub(crate) async fn take_orders(&self) -> Result<Vec<(String, Order)>> {
        let take = sql!(
            "DELETE FROM service_orders WHERE (SELECT node FROM service_lead) = $1
             RETURNING crawl, action",
            &*self.node,
        );
        self.all(take, |row| Some((row.text()?, row.text()?.parse().ok()?))).await
    }
}
