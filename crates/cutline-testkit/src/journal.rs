//! What an origin was asked, and what came of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{HeaderMap, Method, Version};
use tokio::sync::watch;

/// A request as the server saw it.
#[derive(Debug, Clone)]
pub struct Seen {
    /// The method.
    pub method: Method,
    /// The path, with its query.
    pub path: String,
    /// The headers. Over HTTP/2, `:authority` appears as `host`.
    pub headers: HeaderMap,
    /// The whole body.
    pub body: Bytes,
    /// The protocol.
    pub version: Version,
    /// When its head arrived.
    pub at: Instant,
}

impl Seen {
    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }
}

/// A request and how far its reply has got.
#[derive(Debug, Clone)]
pub struct Exchange {
    /// The request.
    pub seen: Seen,
    /// The status, once the head is sent.
    pub status: Option<u16>,
    /// The time from the request to the reply's head, queueing for a worker included.
    pub latency: Option<Duration>,
    /// Body bytes handed to the connection, whose buffers may hold some megabytes of them.
    pub bytes_sent: u64,
    /// How the reply ended, if it has.
    pub ending: Option<Ending>,
}

/// How a reply ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// All of it was sent.
    Complete,
    /// The client closed the connection or reset the stream first.
    ClosedByClient,
}

#[derive(Debug, Default)]
pub(crate) struct Journal {
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) connections: usize,
    pub(crate) in_flight: usize,
    pub(crate) peak_in_flight: usize,
}

pub(crate) type SharedJournal = Arc<watch::Sender<Journal>>;

/// The pen for one [`Exchange`]. Dropped before its end, it records that the client left.
pub(crate) struct InFlight {
    journal: SharedJournal,
    index: usize,
}

impl InFlight {
    pub(crate) fn begin(journal: SharedJournal, seen: Seen) -> Self {
        let mut index = 0;
        journal.send_modify(|journal| {
            index = journal.exchanges.len();
            let begun = Exchange { seen, status: None, latency: None, bytes_sent: 0, ending: None };
            journal.exchanges.push(begun);
            journal.in_flight += 1;
            journal.peak_in_flight = journal.peak_in_flight.max(journal.in_flight);
        });
        Self { journal, index }
    }

    pub(crate) fn answered(&self, status: u16) {
        self.journal.send_modify(|journal| {
            let exchange = &mut journal.exchanges[self.index];
            exchange.status = Some(status);
            exchange.latency = Some(exchange.seen.at.elapsed());
        });
    }

    pub(crate) fn sent(&self, bytes: usize) {
        self.journal
            .send_modify(|journal| journal.exchanges[self.index].bytes_sent += bytes as u64);
    }

    pub(crate) fn end(&self, ending: Ending) {
        self.journal.send_modify(|journal| {
            if let unended @ None = &mut journal.exchanges[self.index].ending {
                *unended = Some(ending);
                journal.in_flight -= 1;
            }
        });
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.end(Ending::ClosedByClient);
    }
}
