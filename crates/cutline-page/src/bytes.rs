//! Quick tests on bytes: by table, and eight at a time in a little-endian word.
//!
//! A test on a word gives a mask with the top bit set in each byte that passes.

const ONES: u64 = u64::from_le_bytes([0x01; 8]);
const LOW_BITS: u64 = ONES * 0x7F;

/// A table that is true at each of `members`.
pub(crate) const fn set(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [byte, rest @ ..] = members {
        (table[*byte as usize], members) = (true, rest);
    }
    table
}

/// The eight bytes from `at`, if there are that many.
#[inline(always)]
pub(crate) fn word_at(bytes: &[u8], at: usize) -> Option<u64> {
    bytes[at..].first_chunk().copied().map(u64::from_le_bytes)
}

/// The bytes of `word` that are less than `bound`, which is at most 128.
#[inline(always)]
pub(crate) fn below(word: u64, bound: u8) -> u64 {
    !(((word & LOW_BITS) + ONES * u64::from(0x80 - bound)) | word | LOW_BITS)
}

/// The bytes of `word` that are `byte`.
#[inline(always)]
pub(crate) fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// `word` with its ASCII letters in lower case.
#[inline(always)]
pub(crate) fn to_lowercase(word: u64) -> u64 {
    word | (below(word, b'Z' + 1) & !below(word, b'A')) >> 2
}

/// The index of the first byte in `mask`; 8 if there is none.
#[inline(always)]
pub(crate) fn first(mask: u64) -> usize {
    mask.trailing_zeros() as usize / 8
}
