//! A body as text, with the way back from a position in the text to a byte of the body.

use std::borrow::Cow;

use encoding_rs::{CoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Which positions can be traced back exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grain {
    /// Those just before and just after `<` and `>`.
    Tags,
    /// Those just before and just after any ASCII character. Slower, unless the body is UTF-8.
    Ascii,
}

/// From here on, each ASCII character of the text is one code unit of the body.
struct Mark {
    position: usize,
    offset: usize,
}

pub(crate) struct Decoded<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) encoding: &'static Encoding,
    /// In order, and the first is at position 0.
    marks: Vec<Mark>,
    /// The bytes in a code unit.
    unit: usize,
    body_len: usize,
}

impl<'a> Decoded<'a> {
    pub(crate) fn new(body: &'a [u8], encoding: &'static Encoding, grain: Grain) -> Self {
        let bom = Encoding::for_bom(body).filter(|bom| bom.0 == encoding).map_or(0, |bom| bom.1);
        let mut decoded = Self {
            text: Cow::Borrowed(""),
            encoding,
            marks: vec![Mark { position: 0, offset: bom }],
            unit: if encoding == UTF_16LE || encoding == UTF_16BE { 2 } else { 1 },
            body_len: body.len(),
        };
        let content = &body[bom..];
        let is_text_already = encoding == UTF_8
            || (encoding.is_ascii_compatible() && Encoding::ascii_valid_up_to(body) == body.len());
        let borrowed = is_text_already
            .then(|| UTF_8.decode_without_bom_handling_and_without_replacement(content));
        decoded.text = borrowed.flatten().unwrap_or_else(|| {
            let unit = decoded.unit;
            let unit_end = |at: usize| ((at / unit + 1) * unit).min(body.len());
            Cow::Owned(match grain {
                Grain::Tags => {
                    decoded.decode(body, memchr::memchr2_iter(b'<', b'>', body).map(unit_end))
                }
                Grain::Ascii => decoded.decode(body, (bom..body.len()).map(unit_end)),
            })
        });
        decoded
    }

    /// Decodes up to each of `stops` in turn. When a stretch ends in an ASCII character, that
    /// character was its last code unit, whatever state the decoder is in.
    fn decode(&mut self, body: &[u8], stops: impl Iterator<Item = usize>) -> String {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut text = String::with_capacity(body.len());
        let mut buffer = "\0".repeat(1024);
        let mut feed = |mut input: &[u8], last, text: &mut String| loop {
            let (result, read, written, _) = decoder.decode_to_str(input, &mut buffer, last);
            text.push_str(&buffer[..written]);
            input = &input[read..];
            if result == CoderResult::InputEmpty {
                return written > 0;
            }
        };
        let mut done = self.marks[0].offset;
        for stop in stops {
            let grew = feed(&body[done..stop], false, &mut text);
            done = stop;
            if grew && text.as_bytes().last().is_some_and(u8::is_ascii) {
                let mark = Mark { position: text.len() - 1, offset: stop - self.unit };
                if self.project(&self.marks[self.marks.len() - 1], mark.position) != mark.offset {
                    self.marks.push(mark);
                }
            }
        }
        feed(&body[done..], true, &mut text);
        text
    }

    fn project(&self, mark: &Mark, position: usize) -> usize {
        mark.offset + (position - mark.position) * self.unit
    }

    /// The body byte at which the text at `position` starts.
    pub(crate) fn offset(&self, position: usize) -> u64 {
        if position == self.text.len() {
            return self.body_len as u64;
        }
        let mark = &self.marks[self.marks.partition_point(|mark| mark.position <= position) - 1];
        self.project(mark, position).min(self.body_len) as u64
    }
}
