//! The cut with no socket, for the fuzzer.

use bytes::Bytes;
use cutline_core::record::FetchRecord;

use super::{Cut, Cutter, End, HeadCapture, Limit};

/// Cuts an HTTP/1 response that arrives `chunk` bytes at a time. It is not part of the interface.
pub fn replay(head: &[u8], body: &[u8], chunk: usize, limit: u64) -> Option<(FetchRecord, Bytes)> {
    let mut capture = HeadCapture::default();
    head.chunks(chunk).for_each(|bytes| capture.push(bytes));
    let mut cutter = Cutter::new(capture.salvage().ok()?, 0, Limit::Total(limit));
    let stopped = cutter.is_full() || body.chunks(chunk).any(|bytes| cutter.push(bytes).is_break());
    let Cut { record, body, .. } =
        cutter.finish(if stopped { End::Stopped } else { End::Complete });
    Some((record, body))
}
