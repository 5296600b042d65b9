//! Text as it is read: one space between words, and a line for each block.

use crate::bytes::{self, word_at};

/// What is owed between the text so far and any that follows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    #[default]
    None,
    Space,
    Line,
}

/// Collects text. It never starts or ends with a gap, and it only grows at its end.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    text: String,
    gap: Gap,
}

impl Lines {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), gap: Gap::None }
    }

    pub(crate) fn len(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_string(self) -> String {
        self.text
    }

    #[inline]
    pub(crate) fn separate(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    /// Adds `text`, in which a line break makes a gap of `line_break`. If it is `escaped`, its
    /// character references are replaced.
    pub(crate) fn push(&mut self, mut text: &str, escaped: bool, line_break: Gap) {
        loop {
            let mut skipped = 0;
            for byte in text.bytes() {
                match byte {
                    b'\n' | b'\r' => self.separate(line_break),
                    b' ' | b'\t' | b'\x0C' => self.separate(Gap::Space),
                    0 => {}
                    _ => break,
                }
                skipped += 1;
            }
            text = &text[skipped..];
            if escaped && text.starts_with('&') {
                text = self.push_reference(text, line_break);
            } else if text.is_empty() {
                return;
            } else {
                let (words, rest) = text.split_at(tidy_len(text.as_bytes()));
                self.push_words(words);
                text = rest;
            }
        }
    }

    /// Adds the character reference that `text` starts with, and gives what follows it.
    fn push_reference<'t>(&mut self, text: &'t str, line_break: Gap) -> &'t str {
        const COMMON: [(&str, &str); 6] = [
            ("&amp;", "&"),
            ("&gt;", ">"),
            ("&lt;", "<"),
            ("&quot;", "\""),
            ("&#39;", "'"),
            ("&nbsp;", "\u{A0}"),
        ];
        for (reference, character) in COMMON {
            if let Some(rest) = text.strip_prefix(reference) {
                self.push_words(character);
                return rest;
            }
        }
        let name =
            text[1..].bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'#').count();
        let (reference, rest) =
            text.split_at(1 + name + usize::from(text[1 + name..].starts_with(';')));
        self.push(&htmlize::unescape(reference), false, line_break);
        rest
    }

    #[inline]
    fn push_words(&mut self, words: &str) {
        match std::mem::take(&mut self.gap) {
            _ if self.text.is_empty() => {}
            Gap::None => {}
            Gap::Space => self.text.push(' '),
            Gap::Line => self.text.push('\n'),
        }
        self.text.push_str(words);
    }
}

/// `text` on one line, with single spaces.
pub(crate) fn one_line(text: &str, escaped: bool) -> String {
    let mut lines = Lines::with_capacity(text.len());
    lines.push(text, escaped, Gap::Space);
    lines.text
}

/// How much of `text` can be copied as it is: its first byte, and then words with single spaces
/// between them, up to any `&` or control character.
#[inline]
fn tidy_len(text: &[u8]) -> usize {
    let mut len = 1;
    // Each byte is looked at together with the one before it.
    while let Some((before, word)) = word_at(text, len - 1).zip(word_at(text, len)) {
        let doubled = bytes::equal(before, b' ') & bytes::equal(word, b' ');
        let stops = bytes::below(word, b' ') | bytes::equal(word, b'&') | doubled;
        if stops != 0 {
            len += bytes::first(stops);
            break;
        }
        len += 8;
    }
    while text
        .get(len)
        .is_some_and(|&b| b >= b' ' && b != b'&' && (b, text[len - 1]) != (b' ', b' '))
    {
        len += 1;
    }
    len - usize::from(text[len - 1] == b' ')
}
