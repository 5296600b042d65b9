//! Content codings, undone a bounded step at a time.

use brotli::{BrotliDecompressStream, BrotliResult, BrotliState, enc::StandardAlloc};
use flate2::{Decompress, FlushDecompress, Status};
use http::{HeaderMap, header};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The output grows by this much at a time, so a small page never pays for a large limit.
const STEP: usize = 32 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Coding {
    Gzip,
    Deflate,
    Brotli,
}

/// What `Content-Encoding` says, and `Transfer-Encoding` beside the chunks that the transport undoes.
pub(super) enum Declared {
    Identity,
    Supported(Coding),
    /// A real coding that was not asked for, or several on top of each other.
    Unsupported(String),
    /// Not a coding at all, such as `utf-8`. Browsers ignore it.
    Unknown(String),
}

impl Declared {
    pub(super) fn of(headers: &HeaderMap) -> Self {
        let values = headers.get_all(header::CONTENT_ENCODING).iter();
        let values = values.chain(headers.get_all(header::TRANSFER_ENCODING));
        let names: Vec<String> = values
            .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
            .map(|name| String::from_utf8_lossy(name.trim_ascii()).to_ascii_lowercase())
            .filter(|name| !matches!(name.as_str(), "" | "identity" | "chunked"))
            .collect();
        let [name] = &names[..] else {
            return if names.is_empty() {
                Self::Identity
            } else {
                Self::Unsupported(names.join(", "))
            };
        };
        match name.as_str() {
            "gzip" | "x-gzip" => Self::Supported(Coding::Gzip),
            "deflate" => Self::Supported(Coding::Deflate),
            "br" => Self::Supported(Coding::Brotli),
            "zstd" | "compress" | "x-compress" | "dcb" | "dcz" => Self::Unsupported(name.clone()),
            _ => Self::Unknown(name.clone()),
        }
    }
}

impl Coding {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Brotli => "br",
        }
    }
}

/// Why decoding cannot go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    /// The stream is whole, and something else follows it.
    Trailing,
    Checksum,
    Corrupt,
}

pub(super) struct Decoder {
    coding: Coding,
    /// `None` before a stream and between the members of a gzip file.
    stream: Option<Stream>,
    /// The first byte of a stream, until the second shows what kind it is.
    first: Option<u8>,
    ended: bool,
}

enum Stream {
    Flate(Decompress),
    Brotli(Box<BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>>),
}

impl Decoder {
    pub(super) fn new(coding: Coding) -> Self {
        Self { coding, stream: None, first: None, ended: false }
    }

    pub(super) fn coding(&self) -> Coding {
        self.coding
    }

    /// Whether a stream has ended and no other has begun.
    pub(super) fn is_whole(&self) -> bool {
        self.ended && self.stream.is_none()
    }

    /// Whether a lone byte follows the end of the stream.
    pub(super) fn has_leftover(&self) -> bool {
        self.first.is_some()
    }

    /// Decodes from the front of `input` until it is used up or `output` is `most` bytes long.
    pub(super) fn decode(
        &mut self,
        input: &mut &[u8],
        output: &mut Vec<u8>,
        most: usize,
    ) -> Result<(), Flaw> {
        while output.len() < most {
            let Some(stream) = &mut self.stream else {
                if input.is_empty() {
                    break;
                }
                self.begin(input)?;
                continue;
            };
            let start = output.len();
            let room = STEP.min(most - start);
            output.resize(start + room, 0);
            let (written, ended) = stream.step(input, &mut output[start..]);
            output.truncate(start + written);
            if ended? {
                (self.stream, self.ended) = (None, true);
            } else if written < room && input.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Starts a stream at the front of `input`, which is not empty, once its kind is known.
    fn begin(&mut self, input: &mut &[u8]) -> Result<(), Flaw> {
        if self.ended && self.coding != Coding::Gzip {
            return Err(Flaw::Trailing);
        }
        if self.coding == Coding::Brotli {
            // Strict: the large-window extension would let a server claim a gigabyte of memory.
            let alloc = StandardAlloc::default();
            self.stream =
                Some(Stream::Brotli(Box::new(BrotliState::new_strict(alloc, alloc, alloc))));
            return Ok(());
        }
        let Some(first) = self.first.take() else {
            self.first = input.split_off_first().copied();
            return Ok(());
        };
        let start = [first, input[0]];
        let mut stream = Stream::Flate(match self.coding {
            _ if start == GZIP_MAGIC => Decompress::new_gzip(15),
            _ if self.ended => return Err(Flaw::Trailing),
            Coding::Gzip => return Err(Flaw::Corrupt),
            // "deflate" means zlib (RFC 1950), but some servers send the raw stream.
            _ => Decompress::new(first & 0x8f == 8 && u16::from_be_bytes(start).is_multiple_of(31)),
        });
        // No stream gives output for its first byte.
        stream.step(&mut &start[..1], &mut [0]).1?;
        self.stream = Some(stream);
        Ok(())
    }
}

impl Stream {
    /// How many bytes were written, and whether the stream has ended.
    fn step(&mut self, input: &mut &[u8], output: &mut [u8]) -> (usize, Result<bool, Flaw>) {
        let (read, written, ended) = match self {
            Self::Flate(flate) => {
                let before = (flate.total_in(), flate.total_out());
                let status = flate.decompress(input, output, FlushDecompress::None);
                let ended = status.map(|status| status == Status::StreamEnd).map_err(|error| {
                    match error.message() {
                        Some("incorrect data check" | "incorrect length check") => Flaw::Checksum,
                        _ => Flaw::Corrupt,
                    }
                });
                (
                    (flate.total_in() - before.0) as usize,
                    (flate.total_out() - before.1) as usize,
                    ended,
                )
            }
            Self::Brotli(state) => {
                let (mut read, mut written) = (0, 0);
                let (mut unread, mut room) = (input.len(), output.len());
                let result = BrotliDecompressStream(
                    &mut unread,
                    &mut read,
                    input,
                    &mut room,
                    &mut written,
                    output,
                    &mut 0,
                    state,
                );
                let ended = match result {
                    BrotliResult::ResultSuccess => Ok(true),
                    BrotliResult::ResultFailure => Err(Flaw::Corrupt),
                    _ => Ok(false),
                };
                (read, written, ended)
            }
        };
        let stuck = read == 0 && written == 0 && !input.is_empty() && ended == Ok(false);
        *input = input.get(read..).unwrap_or_default();
        (written, if stuck { Err(Flaw::Corrupt) } else { ended })
    }
}
