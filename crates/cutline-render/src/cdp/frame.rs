//! Splits what the browser writes into messages.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// The longest message. A longer one ends the connection.
const MAX_BYTES: u64 = 256 << 20;
/// The size of the buffers between messages.
const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Reader<R> {
    pipe: BufReader<R>,
    frame: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Reader<R> {
    pub(super) fn new(pipe: R) -> Self {
        Self { pipe: BufReader::with_capacity(BUFFER_BYTES, pipe), frame: Vec::new() }
    }

    /// The next message, or `None` once there will be no more.
    pub(super) async fn next(&mut self) -> Option<&[u8]> {
        self.frame.clear();
        self.frame.shrink_to(BUFFER_BYTES);
        (&mut self.pipe).take(MAX_BYTES).read_until(0, &mut self.frame).await.ok()?;
        self.frame.pop_if(|last| *last == 0)?;
        replace_lone_surrogates(&mut self.frame);
        Some(&self.frame)
    }
}

/// A JavaScript string may hold half of a surrogate pair, and a Rust string may not.
fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |escape: &[u8]| {
        let hex = escape.strip_prefix(b"\\u")?.get(..4)?;
        u16::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match unit(&json[at..]) {
            Some(0xD800..0xDC00) if matches!(unit(&json[at + 6..]), Some(0xDC00..0xE000)) => 12,
            Some(0xD800..0xE000) => {
                json[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn half_a_surrogate_pair_is_replaced() {
        let pipe = concat!(r#""\ud83d\ude00 \ud83d \ude00 \\ud83d \ud83d""#, "\0", "torn");
        let mut reader = Reader::new(pipe.as_bytes());
        let text: String = serde_json::from_slice(reader.next().await.unwrap()).unwrap();
        assert_eq!(text, "😀 \u{fffd} \u{fffd} \\ud83d \u{fffd}");
        assert_eq!(reader.next().await, None);
    }
}
