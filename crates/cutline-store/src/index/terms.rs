//! The index's terms: a word's stem, a space, and whatever tells the word from its stem.
//!
//! `run`, `runs` and `running` are `run `, `run s` and `run ning`. A word's forms therefore lie
//! side by side in the dictionary, and one term for each word serves both exact and stemmed
//! matching. A pair such as `東 京` has the same shape, with its first character as the stem.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use frostem::{Algorithm, Stemmer};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use xxhash_rust::xxh3::xxh3_64;

use super::words::{SEPARATOR, Word, Words};

/// The start that a term shares with all other forms of its word, and with no other term.
pub(super) fn family(term: &str) -> &str {
    term.split_inclusive(SEPARATOR).next().unwrap_or(term)
}

/// Finds the next word, and puts its term in `term`.
#[inline]
pub(super) fn next(words: &mut Words<'_>, term: &mut String) -> Option<Word> {
    let word = words.next(term)?;
    if word.pair {
        return Some(word);
    }
    match Stem::of(term) {
        Stem { kept, ending: [0, 0] } if kept == term.len() => term.push(SEPARATOR),
        Stem { kept, ending: [0, 0] } => term.insert(kept, SEPARATOR),
        // `happy` is `happi =y`: each `=` stands for a letter of the stem that the word lacks.
        Stem { kept, ending } => {
            let letters = ending.into_iter().filter(|&letter| letter != 0).map(char::from);
            let marks = letters.clone().map(|_| '=');
            for (at, inserted) in (kept..).zip(letters.chain([SEPARATOR]).chain(marks)) {
                term.insert(at, inserted);
            }
        }
    }
    Some(word)
}

/// An English stem: the first bytes of its word, and up to two other letters.
struct Stem {
    kept: usize,
    ending: [u8; 2],
}

/// Recent stems. A slot holds the high bits of its word's hash, and a [`Stem`] in the low three
/// bytes. Stemming costs many times more than everything else that happens to a word.
static STEMS: [AtomicU64; 1 << 17] = [const { AtomicU64::new(0) }; 1 << 17];

impl Stem {
    #[inline]
    fn of(word: &str) -> Self {
        if word.len() < 3 || !word.ends_with(|c: char| c.is_ascii_lowercase()) {
            return Self { kept: word.len(), ending: [0, 0] };
        }
        let hash = xxh3_64(word.as_bytes());
        let index = hash as usize % STEMS.len();
        let (slot, spare) = (&STEMS[index], &STEMS[index ^ 1]);
        let cached = [slot, spare].map(|slot| slot.load(Relaxed));
        if let Some(found) = cached.into_iter().find(|cached| cached >> 24 == hash >> 24)
            && let [kept, first, second, ..] = found.to_le_bytes()
            && word.is_char_boundary(kept.into())
        {
            return Self { kept: kept.into(), ending: [first, second] };
        }
        let slot = if cached[0] != 0 && cached[1] == 0 { spare } else { slot };
        let stem = Self::compute(word);
        let packed = u32::from_le_bytes([stem.kept as u8, stem.ending[0], stem.ending[1], 0]);
        slot.store(hash >> 24 << 24 | u64::from(packed), Relaxed);
        stem
    }

    fn compute(word: &str) -> Self {
        let stem = Stemmer::new(Algorithm::English).stem(word);
        let shared = word.chars().zip(stem.chars()).take_while(|(a, b)| a == b);
        let kept = shared.map(|(c, _)| c.len_utf8()).sum();
        match stem.as_bytes()[kept..] {
            [] => Self { kept, ending: [0, 0] },
            [first @ b'a'..=b'z'] => Self { kept, ending: [first, 0] },
            [first @ b'a'..=b'z', second @ b'a'..=b'z'] => Self { kept, ending: [first, second] },
            _ => Self { kept: word.len(), ending: [0, 0] },
        }
    }
}

/// Gives tantivy the terms of a text.
#[derive(Clone, Default)]
pub(super) struct Terms(Token);

pub(super) struct TermStream<'a> {
    words: Words<'a>,
    token: &'a mut Token,
}

impl Tokenizer for Terms {
    type TokenStream<'a> = TermStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TermStream<'a> {
        self.0.reset();
        TermStream { words: Words::new(text), token: &mut self.0 }
    }
}

impl TokenStream for TermStream<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        self.token.position = self.token.position.wrapping_add(1);
        next(&mut self.words, &mut self.token.text).is_some()
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let (mut words, mut term) = (Words::new(text), String::new());
        let terms = std::iter::from_fn(|| next(&mut words, &mut term).map(|_| term.clone()));
        Vec::from_iter(terms).join("|")
    }

    /// Stored indexes hold these terms, so any change here needs a new tokenizer name.
    #[test]
    fn terms_are_the_same_from_the_stemmer_and_the_cache() {
        for (text, expected) in [
            ("Run, runs; RUNNING", "run |run s|run ning"),
            ("happy hoping dying", "happi =y|hope =ing|die ==ying"),
            ("Cafe\u{301}s Straße ｆｕｌｌ hy\u{AD}phen", "cafe s|strass e|full |hyphen "),
            ("C, C++17 and C# 1#", "c |c++ |17 |and |c# |1 "),
            ("iPhone東京都。ﾊﾟﾝ", "iphon e|東 京|京 都|都 |パ ン|ン "),
        ] {
            assert_eq!([terms(text), terms(text)], [expected; 2]);
        }
    }
}
