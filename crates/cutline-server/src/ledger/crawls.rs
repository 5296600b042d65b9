//! The crawls that were accepted.

use std::ops::Range;

use jiff::Timestamp;
use url::Url;

use super::{
    Ledger,
    sql::{Result, Row, Statement, sql},
};
use crate::crawls::Job;

/// The targets in one row.
const PART: u64 = 1000;

impl Ledger {
    pub(crate) async fn add_job(&self, job: &Job, targets: &[Url]) -> Result<()> {
        let parts = targets.chunks(PART as usize).zip(0_u64..).map(|(urls, part)| {
            let urls = urls.iter().map(Url::as_str).collect::<Vec<_>>().join("\n");
            sql!("INSERT INTO service_targets VALUES ($1, $2, $3)", job.sequence, part, urls)
        });
        self.0.commit(parts.chain([put(job)]).collect()).await
    }

    pub(crate) async fn save_job(&self, job: &Job) -> Result<()> {
        self.0.commit(vec![put(job)]).await
    }

    pub(crate) async fn job(&self, id: &str) -> Result<Option<Job>> {
        let query = sql!("SELECT job FROM service_crawls WHERE id = $1", id);
        Ok(self.all::<_, Vec<_>>(query, job).await?.pop())
    }

    /// The crawls of one client or of all, newest first, from before a sequence number.
    pub(crate) async fn jobs(
        &self,
        client: Option<&str>,
        before: u64,
        limit: u64,
    ) -> Result<Vec<Job>> {
        let query = match client {
            Some(client) => sql!(
                "SELECT job FROM service_crawls WHERE client = $3 AND sequence < $1
                 ORDER BY sequence DESC LIMIT $2",
                before,
                limit,
                client,
            ),
            None => sql!(
                "SELECT job FROM service_crawls WHERE sequence < $1 ORDER BY sequence DESC LIMIT $2",
                before,
                limit,
            ),
        };
        self.all(query, job).await
    }

    /// The crawls that have not ended, oldest first.
    pub(crate) async fn open_jobs(&self) -> Result<Vec<Job>> {
        self.all(sql!("SELECT job FROM service_crawls WHERE ended IS NULL ORDER BY sequence"), job)
            .await
    }

    /// The crawls whose webhooks are due, the longest overdue first.
    pub(crate) async fn jobs_to_deliver(&self, limit: u64) -> Result<Vec<Job>> {
        let query =
            "SELECT job FROM service_crawls WHERE deliver_at <= $1 ORDER BY deliver_at LIMIT $2";
        self.all(sql!(query, Timestamp::now(), limit), job).await
    }

    /// A crawl's targets, by their places in its list.
    pub(crate) async fn targets(&self, job: &Job, places: Range<u64>) -> Result<Vec<Url>> {
        let query = sql!(
            "SELECT urls FROM service_targets WHERE crawl = $1 AND part BETWEEN $2 AND $3 ORDER BY part",
            job.sequence,
            places.start / PART,
            places.end / PART,
        );
        let parts: Vec<_> = self.all(query, Row::text).await?;
        let lines = parts.iter().flat_map(|part| part.lines()).skip((places.start % PART) as usize);
        Ok(lines.take(places.count()).flat_map(Url::parse).collect())
    }
}

fn put(job: &Job) -> Statement {
    sql!(
        "INSERT INTO service_crawls VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (sequence) DO UPDATE SET ended = $4, deliver_at = $5, job = $6",
        job.sequence,
        &*job.crawl.id,
        job.owner(),
        job.crawl.ended_at,
        job.crawl.webhook.as_ref().and_then(|webhook| webhook.next_attempt_at),
        serde_json::to_string(job).expect("a job is plain data"),
    )
}

fn job(row: &mut Row) -> Option<Job> {
    serde_json::from_str(&row.text()?).ok()
}
