//! Passes over markup that bears on no link, 64 bytes at a time and without tokenizing it.
//!
//! A `<` stands outside every tag if each tag before it ends at its first `>`. That is certain while
//! no `<` follows another with no `>` between them, and no `>` follows what may be an opening quote.
//! Both are tested on bit masks. Where a test fails, the tokenizer decides.

use wide::u8x16;

use super::name::may_bear_on_links;

const BLOCK: usize = u64::BITS as usize;

/// A position outside every tag, such that nothing between `from` and it bears on links.
/// `from` must stand outside every tag.
pub(super) fn skip(input: &[u8], from: usize) -> usize {
    let (mut safe, mut start) = (from, from);
    let [mut in_tag, mut in_double, mut in_single] = [false; 3];
    let mut last_lead = 0;
    // Three bytes more give the start of a name whose `<` is the block's last byte.
    while let Some(window) = input[start..].first_chunk::<{ BLOCK + 3 }>() {
        let equal = |byte| mask(window, |bytes| bytes.simd_eq(u8x16::splat(byte)));
        let [opens, closes, doubles, singles] = [b'<', b'>', b'"', b'\''].map(equal);
        let leads = equal(b'=') | mask(window, |bytes| bytes.simd_le(u8x16::splat(b' ')));
        let after_lead = leads << 1 | std::mem::replace(&mut last_lead, leads >> (BLOCK - 1));

        let doubts = (next_of(opens, opens | closes, &mut in_tag) & opens)
            | (next_of(doubles & after_lead, doubles | closes, &mut in_double) & closes)
            | (next_of(singles & after_lead, singles | closes, &mut in_single) & closes);
        let mut certain = opens & !doubts & doubts.wrapping_sub(1);
        while certain != 0 {
            let at = certain.trailing_zeros() as usize;
            safe = start + at;
            if may_bear_on_links([window[at + 1], window[at + 2], window[at + 3]]) {
                return safe;
            }
            certain &= certain - 1;
        }
        if doubts != 0 {
            break;
        }
        start += BLOCK;
    }
    safe
}

/// A bit for each byte of the block that passes `test`.
#[inline(always)]
fn mask(window: &[u8; BLOCK + 3], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let parts = window.as_chunks().0.iter().rev();
    parts.fold(0, |mask, &part| mask << 16 | u64::from(test(u8x16::from_array(part)).to_bitmask()))
}

/// The next of `stops` after each of `marks`, which are stops too. Adding a bit to a run of ones
/// carries it to the run's end. `pending` holds a search that goes on into the next block.
#[inline(always)]
fn next_of(marks: u64, stops: u64, pending: &mut bool) -> u64 {
    let (reached, overflow) = (!stops).overflowing_add(marks << 1 | u64::from(*pending));
    *pending = overflow || marks >> (BLOCK - 1) != 0;
    reached & stops
}
