//! A Bloom filter that keeps each hash's bits in one word, chosen by its top bits, so that filling
//! it from sorted hashes runs straight through memory.
//!
//! It is filled a region at a time, when first asked about one. So a crawl of ten million URLs
//! resumes without reading them all.

use std::ops::RangeInclusive;

/// Four hashes to a word let about one stranger in 200 through.
const HASHES_PER_WORD: u64 = 4;

/// 64 MiB. Past 33 million hashes it lets more strangers through, and grows no more.
const MAX_WORDS: u64 = 1 << 23;

/// How many top bits of a hash name its region.
const REGION_BITS: u32 = 10;

#[derive(Debug)]
pub(super) struct Filter {
    words: Vec<u64>,
    is_filled: Vec<bool>,
}

impl Filter {
    /// A filter for so many hashes, which it has yet to be told.
    pub(super) fn new(hashes: i64) -> Self {
        Self { words: vec![0; words_for(hashes)], is_filled: vec![hashes == 0; 1 << REGION_BITS] }
    }

    /// Whether it is large enough for so many hashes.
    pub(super) fn suits(&self, hashes: i64) -> bool {
        words_for(hashes) <= self.words.len()
    }

    /// Fills the region of `hash` unless it is filled, with what `read` finds in that range.
    pub(super) fn fill<E>(
        &mut self,
        hash: i64,
        read: impl FnOnce(RangeInclusive<i64>) -> Result<Vec<i64>, E>,
    ) -> Result<(), E> {
        if !self.is_filled[region(hash)] {
            let low_bits = (u64::MAX >> REGION_BITS).cast_signed();
            read(hash & !low_bits..=hash | low_bits)?
                .into_iter()
                .for_each(|hash| self.insert(hash));
            self.is_filled[region(hash)] = true;
        }
        Ok(())
    }

    pub(super) fn insert(&mut self, hash: i64) {
        let (word, bits) = self.place(hash);
        self.words[word] |= bits;
    }

    pub(super) fn may_hold(&self, hash: i64) -> bool {
        let (word, bits) = self.place(hash);
        self.words[word] & bits == bits || !self.is_filled[region(hash)]
    }

    fn place(&self, hash: i64) -> (usize, u64) {
        let hash = hash.cast_unsigned();
        let bits = [0, 6, 12, 18].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63));
        ((hash >> (64 - self.words.len().ilog2())) as usize, bits)
    }
}

fn region(hash: i64) -> usize {
    (hash.cast_unsigned() >> (64 - REGION_BITS)) as usize
}

fn words_for(hashes: i64) -> usize {
    (hashes.cast_unsigned() / HASHES_PER_WORD).clamp(2, MAX_WORDS).next_power_of_two() as usize
}
