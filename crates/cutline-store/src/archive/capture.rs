//! The records of one fetch.

use std::net::IpAddr;

use cutline_core::record::{FetchRecord, Truncation};
use cutline_core::urls;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::head;
use super::record::{Header, new_id};

/// The records of one fetch, compressed and ready to append.
///
/// Making one is most of the work of archiving, and can be done on any thread.
#[derive(Debug, Clone)]
pub struct Capture {
    url: String,
    client: String,
    response_id: String,
    pub(crate) bytes: Vec<u8>,
}

impl Capture {
    /// A `response` record of the bytes that were kept, and the `request` that led to it.
    ///
    /// `head` is the response's head as it was counted, and `body` is decoded and cut.
    pub fn response(
        url: &str,
        client: &str,
        record: &FetchRecord,
        request_head: &[u8],
        head: &[u8],
        body: &[u8],
        address: Option<IpAddr>,
    ) -> Self {
        let mut capture = Self {
            url: as_uri(url),
            client: client.to_owned(),
            response_id: new_id(),
            bytes: Vec::with_capacity(body.len() / 2 + 4096),
        };
        // WARC keeps this field for a type that was told from the bytes.
        let identified = record.content_type.as_ref().filter(|found| !head::declares(head, found));
        let head = head::for_stored_body(head, record.status, body.len());
        capture
            .header("response", &capture.response_id, record.fetched_at)
            .optional("WARC-IP-Address", address)
            .optional("WARC-Truncated", record.truncated.map(reason))
            .optional("WARC-Identified-Payload-Type", identified)
            .field("Content-Type", "application/http;msgtype=response")
            .write_http(&head, body, &mut capture.bytes);
        if !request_head.is_empty() {
            capture
                .header("request", &new_id(), record.fetched_at)
                .field("WARC-Concurrent-To", &capture.response_id)
                .field("Content-Type", "application/http;msgtype=request")
                .write(request_head, &mut capture.bytes);
        }
        capture
    }

    /// Adds the rendered DOM, as a `conversion` record that refers to the response.
    #[must_use]
    pub fn with_dom(mut self, html: &str) -> Self {
        self.header("conversion", &new_id(), Timestamp::now())
            .field("WARC-Refers-To", &self.response_id)
            .field("Content-Type", "text/html; charset=utf-8")
            .write(html.as_bytes(), &mut self.bytes);
        self
    }

    /// How many bytes it will take in the archive.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    fn header(&self, kind: &str, id: &str, date: Timestamp) -> Header {
        Header::new(kind, id, date)
            .field("WARC-Target-URI", &self.url)
            .field("Cutline-Client", &self.client)
    }
}

/// A URL as RFC 3986 has it, which allows fewer characters than browsers send.
fn as_uri(url: &str) -> String {
    const NOT_IN_URI: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'<')
        .add(b'>')
        .add(b'[')
        .add(b'\\')
        .add(b']')
        .add(b'^')
        .add(b'`')
        .add(b'{')
        .add(b'|')
        .add(b'}');
    let origin = urls::origin_of(url);
    let mut uri = origin.to_owned();
    for (index, piece) in url[origin.len()..].split('%').enumerate() {
        if index > 0 {
            let is_escape = piece.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
            uri.push_str(if is_escape { "%" } else { "%25" });
        }
        uri.extend(utf8_percent_encode(piece, NOT_IN_URI));
    }
    uri
}

/// The values of `WARC-Truncated` that WARC 1.1 defines.
fn reason(truncation: Truncation) -> &'static str {
    match truncation {
        Truncation::Length => "length",
        Truncation::Time => "time",
        Truncation::Disconnect => "disconnect",
        _ => "unspecified",
    }
}
