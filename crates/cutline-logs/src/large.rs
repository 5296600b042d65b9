//! Responses near or past a crawler's limit.

use cutline_core::{Client, robots};

use crate::{entry::Entry, report::LargeResponse};

/// From this share of the limit, a response is near it.
const NEAR_PERCENT: u64 = 80;
/// The URLs that are kept for each crawler.
const MAX_URLS: usize = 50;
const MAX_URL_BYTES: usize = 2048;
/// The sitemaps protocol's limit, which takes the place of a crawler's own.
const SITEMAP_BYTES: u64 = 50 << 20;

#[derive(Default)]
pub(crate) struct Large {
    pub(crate) near: u64,
    pub(crate) past: u64,
    /// Each URL once, at its largest, and the largest against its limit first.
    pub(crate) worst: Vec<LargeResponse>,
}

impl Large {
    pub(crate) fn add(&mut self, entry: &Entry<'_>, client: &Client) {
        let (Some(bytes), 200..300) = (entry.bytes, entry.status) else { return };
        let is_near = |limit: u64| bytes.saturating_mul(100) >= limit * NEAR_PERCENT;
        let limits = client.limits.values().map(|limit| limit.0);
        if !limits.chain([client.limit_for(None), robots::MAX_BYTES as u64]).any(is_near) {
            return;
        }
        let limit = limit_for(entry.target(), client);
        if !is_near(limit) {
            return;
        }
        *if bytes > limit { &mut self.past } else { &mut self.near } += 1;

        let url = [&entry.host, entry.target()].concat();
        let url = url[..url.floor_char_boundary(MAX_URL_BYTES)].to_owned();
        if let Some(known) = self.worst.iter().position(|other| other.url == url) {
            if self.worst[known].bytes >= bytes {
                return;
            }
            self.worst.remove(known);
        }
        let share = |response: &LargeResponse| response.bytes as f64 / response.limit as f64;
        let new = LargeResponse { url, bytes, limit };
        let place =
            self.worst.partition_point(|old| (share(old), &new.url) > (share(&new), &old.url));
        self.worst.insert(place, new);
        self.worst.truncate(MAX_URLS);
    }
}

/// A log has no media types, so the path stands in for one.
fn limit_for(target: &str, client: &Client) -> u64 {
    let path = target.split_once('?').map_or(target, |(path, _)| path);
    if path == "/robots.txt" {
        robots::MAX_BYTES as u64
    } else if path.contains("sitemap") && [".xml", ".gz", ".txt"].iter().any(|e| path.ends_with(e))
    {
        SITEMAP_BYTES
    } else {
        client.limit_for(mime_guess::from_path(path).first_raw().or(Some("text/html")))
    }
}
