//! The response's head as HTTP/1.1 writes it: the status line, `name: value` lines and a blank line,
//! each ended by CRLF.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Version};

use crate::failure::excerpt;

/// How many bad lines of one head get a warning.
const MAX_WARNINGS: usize = 5;

/// A response's head, parsed and as it is counted.
pub(crate) struct Head {
    pub(crate) status: StatusCode,
    pub(crate) version: Version,
    pub(crate) headers: HeaderMap,
    pub(crate) text: Bytes,
    pub(crate) warnings: Vec<String>,
}

impl Head {
    /// The head of a response that did not come as HTTP/1 text.
    pub(crate) fn written(status: StatusCode, version: Version, headers: HeaderMap) -> Self {
        let mut text = Vec::with_capacity(512);
        let reason = status.canonical_reason().unwrap_or_default();
        for part in ["HTTP/1.1 ", status.as_str(), " ", reason, "\r\n"] {
            text.extend_from_slice(part.as_bytes());
        }
        for (name, value) in &headers {
            write_field(&mut text, name.as_ref(), value.as_bytes());
        }
        text.extend_from_slice(b"\r\n");
        Self { status, version, headers, text: text.into(), warnings: Vec::new() }
    }

    /// Keeps the first `len` bytes, and only the headers that end within them.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
        self.headers = fields(&self.text);
    }
}

pub(crate) fn write_field(head: &mut Vec<u8>, name: &[u8], value: &[u8]) {
    for part in [name, b": ", value, b"\r\n"] {
        head.extend_from_slice(part);
    }
}

/// The headers on the whole lines of `head`.
fn fields(head: &[u8]) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let lines = head.split_inclusive(|&byte| byte == b'\n').skip(1);
    for (name, value) in lines.filter_map(|line| split_field(line.strip_suffix(b"\r\n")?)) {
        if let (Ok(name), Ok(value)) =
            (HeaderName::from_bytes(name), HeaderValue::from_bytes(value))
            && headers.try_append(name, value).is_err()
        {
            break;
        }
    }
    headers
}

/// The name and value on a line, if it is a header by RFC 9110, section 5.
fn split_field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = memchr::memchr(b':', line)?;
    let (name, value) = (line[..colon].trim_ascii_end(), line[colon + 1..].trim_ascii());
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-!#$%&'*+.^_`|~".contains(byte);
    let in_value = |&byte: &u8| byte == b'\t' || !byte.is_ascii_control();
    (!name.is_empty() && name.iter().all(in_name) && value.iter().all(in_value))
        .then_some((name, value))
}

/// Collects an HTTP/1 head from the bytes on the wire, bad lines included: the parser drops those
/// in silence, yet they count.
#[derive(Default)]
pub(crate) struct HeadCapture {
    text: Vec<u8>,
    /// A line that has not ended yet.
    partial: Vec<u8>,
    warnings: Vec<String>,
    started: bool,
    complete: bool,
}

impl HeadCapture {
    pub(crate) fn push(&mut self, mut bytes: &[u8]) {
        self.started |= !bytes.is_empty();
        while !self.complete {
            let Some(end) = memchr::memchr(b'\n', bytes) else {
                return self.partial.extend_from_slice(bytes);
            };
            if self.partial.is_empty() {
                self.line(&bytes[..end]);
            } else {
                let mut line = std::mem::take(&mut self.partial);
                line.extend_from_slice(&bytes[..end]);
                self.line(&line);
            }
            bytes = &bytes[end + 1..];
        }
    }

    fn line(&mut self, line: &[u8]) {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if self.text.is_empty() {
            if line.is_empty() {
                return;
            }
            self.text.reserve(512);
        } else if line.is_empty() {
            // An interim response, such as 103 Early Hints, is not the head.
            if self.status().is_some_and(|status| status.is_informational() && status != 101) {
                self.warnings.clear();
                return self.text.clear();
            }
            self.complete = true;
        } else if let Some((name, value)) = split_field(line) {
            return write_field(&mut self.text, name, value);
        } else if !matches!(line[0], b' ' | b'\t') && self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(format!("skipped a line that is not a header: {}", excerpt(line)));
        }
        self.text.extend_from_slice(line);
        self.text.extend_from_slice(b"\r\n");
    }

    fn status(&self) -> Option<StatusCode> {
        let after_version = self.text.strip_prefix(b"HTTP/1.")?.get(1..)?;
        StatusCode::from_bytes(after_version.trim_ascii_start().get(..3)?).ok()
    }

    /// Whether the server has sent anything.
    pub(crate) fn started(&self) -> bool {
        self.started
    }

    /// The head that the parser read as `parsed`.
    pub(crate) fn finish(self, parsed: http::response::Parts) -> Head {
        let http::response::Parts { status, version, headers, .. } = parsed;
        Head { status, version, headers, text: self.text.into(), warnings: self.warnings }
    }

    /// What came of a head that the parser gave up on; its first bytes if it is not HTTP.
    pub(crate) fn salvage(mut self) -> Result<Head, Vec<u8>> {
        self.text.append(&mut self.partial);
        let Some(status) = self.status() else { return Err(self.text) };
        let (headers, warnings) = (fields(&self.text), self.warnings);
        Ok(Head { status, version: Version::HTTP_11, headers, text: self.text.into(), warnings })
    }
}
