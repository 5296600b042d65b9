//! A Bloom filter that keeps each hash's bits in one word, chosen by its top bits, so that filling
//! it from sorted hashes runs straight through memory.

/// Four hashes to a word let about one stranger in 200 through.
const HASHES_PER_WORD: u64 = 4;

/// 64 MiB. Past 33 million hashes it lets more strangers through, and grows no more.
const MAX_WORDS: u64 = 1 << 23;

#[derive(Debug)]
pub(super) struct Filter {
    words: Vec<u64>,
}

impl Filter {
    pub(super) fn new(hashes: i64) -> Self {
        Self { words: vec![0; words_for(hashes)] }
    }

    /// Whether it is large enough for so many hashes.
    pub(super) fn suits(&self, hashes: i64) -> bool {
        words_for(hashes) <= self.words.len()
    }

    pub(super) fn insert(&mut self, hash: i64) {
        let (word, bits) = self.place(hash);
        self.words[word] |= bits;
    }

    pub(super) fn may_hold(&self, hash: i64) -> bool {
        let (word, bits) = self.place(hash);
        self.words[word] & bits == bits
    }

    fn place(&self, hash: i64) -> (usize, u64) {
        let hash = hash.cast_unsigned();
        let bits = [0, 6, 12, 18].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63));
        ((hash >> (64 - self.words.len().ilog2())) as usize, bits)
    }
}

fn words_for(hashes: i64) -> usize {
    (hashes.cast_unsigned() / HASHES_PER_WORD).clamp(2, MAX_WORDS).next_power_of_two() as usize
}
