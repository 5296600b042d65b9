//! What an origin answers.

use std::io::Write;
use std::time::Duration;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

/// A response, and the manner in which it is sent.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) endless: bool,
    pub(crate) hang: bool,
    pub(crate) chunks: Vec<usize>,
    pub(crate) delay: Duration,
    pub(crate) drip: Duration,
}

impl Reply {
    /// A 200 of this type.
    pub fn new(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        Self::untyped(body).header("content-type", content_type)
    }

    /// A 200 with no `Content-Type`.
    pub fn untyped(body: impl AsRef<[u8]>) -> Self {
        Self { body: Bytes::copy_from_slice(body.as_ref()), ..Self::default() }
    }

    /// A 200 of HTML in UTF-8.
    pub fn html(body: impl AsRef<[u8]>) -> Self {
        Self::new("text/html; charset=utf-8", body)
    }

    /// A 200 of plain text in UTF-8.
    pub fn text(body: impl AsRef<[u8]>) -> Self {
        Self::new("text/plain; charset=utf-8", body)
    }

    /// A 200 of JavaScript.
    pub fn script(body: impl AsRef<[u8]>) -> Self {
        Self::new("text/javascript", body)
    }

    /// This status with no body.
    pub fn status(status: u16) -> Self {
        Self::default().with_status(status)
    }

    /// A redirect with no body.
    pub fn redirect(status: u16, location: impl AsRef<str>) -> Self {
        Self::status(status).header("location", location.as_ref())
    }

    /// A 200 that repeats `chunk` until the client leaves.
    pub fn endless(content_type: &str, chunk: impl AsRef<[u8]>) -> Self {
        assert!(!chunk.as_ref().is_empty(), "an endless body needs something to repeat");
        Self { endless: true, ..Self::new(content_type, chunk) }
    }

    /// No answer, ever.
    pub fn hang() -> Self {
        Self { hang: true, ..Self::default() }
    }

    /// Changes the status.
    pub fn with_status(self, status: u16) -> Self {
        Self { status: StatusCode::from_u16(status).expect("a three-digit status"), ..self }
    }

    /// Adds a header, beside any others of that name.
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        let name = HeaderName::try_from(name).expect("a valid header name");
        let value = HeaderValue::from_bytes(value.as_ref()).expect("a valid header value");
        self.headers.append(name, value);
        self
    }

    /// Compresses the body with gzip. An endless body becomes an endless run of gzip members.
    pub fn gzip(self) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let encoded = encoder.write_all(&self.body).and_then(|()| encoder.finish());
        self.encoded("gzip", encoded)
    }

    /// Compresses the body with zlib, which HTTP calls `deflate`.
    pub fn deflate(self) -> Self {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
        let encoded = encoder.write_all(&self.body).and_then(|()| encoder.finish());
        self.encoded("deflate", encoded)
    }

    /// Compresses the body with Brotli.
    pub fn brotli(self) -> Self {
        let mut encoder = brotli::CompressorWriter::new(Vec::new(), 4096, 2, 22);
        let encoded = encoder.write_all(&self.body).map(|()| encoder.into_inner());
        self.encoded("br", encoded)
    }

    fn encoded(self, coding: &str, body: std::io::Result<Vec<u8>>) -> Self {
        let body = body.expect("writing to memory").into();
        Self { body, ..self }.header("content-encoding", coding)
    }

    /// Sends the body with no `Content-Length`, in pieces of these sizes, over and over.
    pub fn chunks(self, sizes: impl IntoIterator<Item = usize>) -> Self {
        let chunks = Vec::from_iter(sizes);
        assert!(!chunks.contains(&0), "an empty chunk would end the body");
        Self { chunks, ..self }
    }

    /// Waits before sending the head.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Waits before each piece of the body: each of [`chunks`](Self::chunks), or else each byte.
    pub fn drip(self, drip: Duration) -> Self {
        Self { drip, ..self }
    }
}
