//! A log's lines, gzipped or not, each of bounded length.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// The longest line that is read, its ending included.
const MAX_LINE_BYTES: usize = 64 * 1024;

const GZIP: &[u8] = b"\x1f\x8b";
/// The first bytes of other compressed files, and the commands that unpack them.
const OTHER_FORMATS: [(&[u8], &str); 4] = [
    (b"\x28\xb5\x2f\xfd", "zstdcat"),
    (b"\xfd7zX", "xzcat"),
    (b"BZh9", "bzcat"),
    (b"PK\x03\x04", "unzip -p"),
];

pub(crate) struct Lines<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
}

pub(crate) struct Line<'a> {
    pub(crate) bytes: &'a [u8],
    /// If not, `bytes` is only its start.
    pub(crate) is_whole: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(mut log: impl Read + 'a) -> io::Result<Self> {
        let mut magic = Vec::new();
        log.by_ref().take(4).read_to_end(&mut magic)?;
        if let Some((_, command)) = OTHER_FORMATS.iter().find(|(start, _)| *start == magic) {
            let advice = format!("it is compressed, but not by gzip; pipe it through `{command}`");
            return Err(io::Error::new(io::ErrorKind::InvalidData, advice));
        }
        let is_gzip = magic.starts_with(GZIP);
        let log = Cursor::new(magic).chain(log);
        let log: Box<dyn Read> =
            if is_gzip { Box::new(MultiGzDecoder::new(log)) } else { Box::new(log) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(log);
        let reader = BufReader::with_capacity(MAX_LINE_BYTES, Box::new(text) as _);
        Ok(Self { reader, line: Vec::new() })
    }

    pub(crate) fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        let mut bounded = self.reader.by_ref().take(MAX_LINE_BYTES as u64);
        let read = bounded.read_until(b'\n', &mut self.line)?;
        let is_whole = read < MAX_LINE_BYTES
            || self.line.ends_with(b"\n")
            || self.reader.skip_until(b'\n')? == 0;
        Ok((read > 0).then_some(Line { bytes: &self.line, is_whole }))
    }
}
