//! Limits from `docs/limits.md`, each tried at its value, just over it and at ten times it, under a
//! cap on memory and time.

mod audit;
mod crawling;
mod fetching;
mod files;
mod pace;
mod pages;
mod rendering;
mod service;

use std::{io::Write, time::Duration};

use cutline_testkit::{Origin, Reply};
use flate2::{Compression, write::GzEncoder};
use serde_json::Value;

use crate::harness::Desk;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The memory for a limit that is not itself a matter of hundreds of MiB.
const MEMORY: usize = 512 * MIB;
/// The time for one try. It catches what is quadratic, and allows for a debug build on a busy machine.
const TIME: Duration = Duration::from_secs(900);

/// Asserts that `fits` is true of `limit`, and false of one more and of ten times as much.
async fn holds(what: &str, limit: usize, fits: impl AsyncFn(usize) -> bool) {
    holds_within(what, limit, 0, fits).await;
}

/// The same, for a limit that is kept only to within `slack`.
async fn holds_within(what: &str, limit: usize, slack: usize, fits: impl AsyncFn(usize) -> bool) {
    for size in [limit - slack, limit + slack + 1, 10 * limit] {
        let fitted = tokio::time::timeout(TIME, fits(size)).await;
        assert_eq!(fitted, Ok(size <= limit), "{what}: {size}");
    }
}

/// Whether the text in `value`, or any in that list, has `words`.
fn says(value: &Value, words: &str) -> bool {
    value.to_string().contains(words)
}

/// `start`, then `unit` over and over to `length` bytes in all, as gzip that is quick to make.
fn gzip_of(start: &str, unit: &str, length: usize) -> Vec<u8> {
    let member = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let (block, rest) = (unit.repeat(MIB / unit.len()).into_bytes(), length - start.len());
    let blocks = member(&block).repeat(rest / block.len());
    [member(start.as_bytes()), blocks, member(&block[..rest % block.len()])].concat()
}

/// A reply whose body is [`gzip_of`] these.
fn long(media_type: &str, start: &str, unit: &str, length: usize) -> Reply {
    Reply::new(media_type, gzip_of(start, unit, length)).header("content-encoding", "gzip")
}

/// The record that `cutline inspect` gives of a site's one page.
async fn inspected(memory: usize, page: Reply, flags: &[&str]) -> Value {
    let origin = Origin::site([("/", page)]).await;
    Desk::capped(memory).json(&[&["inspect", origin.url("/").as_str()], flags].concat()).await
}
