//! A bounded memory of what was met, which spares the catalogue most repeated links.

use std::sync::{
    OnceLock,
    atomic::{
        AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
    },
};

/// Slots that a hash may stand in; one bucket fills a cache line.
const WAYS: usize = 8;
/// Each table has `1 << GROWTH` times the slots of the one before.
const GROWTH: u32 = 3;
/// No table has fewer than `1 << SMALLEST` slots, unless it is the only one.
const SMALLEST: u32 = 10;

/// A set of 64-bit hashes that grows to a limit, and then forgets.
///
/// A small crawl keeps it in the processor's cache. An outgrown table stays, since other threads
/// may be reading it; what they add to it at that moment is forgotten.
pub(crate) struct Seen {
    bits: u32,
    /// The largest first.
    tables: Box<[OnceLock<Table>]>,
    current: AtomicUsize,
}

struct Table(Box<[AtomicU64]>);

impl Seen {
    /// A set of at most `1 << bits` slots.
    pub(crate) fn new(bits: u32) -> Self {
        let smallest = (bits.saturating_sub(SMALLEST) / GROWTH) as usize;
        let tables = (0..=smallest).map(|_| OnceLock::new()).collect();
        Self { bits, tables, current: smallest.into() }
    }

    pub(crate) fn contains(&self, hash: u64) -> bool {
        let (hash, table) = (hash.max(1), self.table(self.current.load(Acquire)));
        table.bucket(hash).iter().any(|slot| slot.load(Relaxed) == hash)
    }

    /// Adds `hash`, and says whether it is new, or was forgotten.
    pub(crate) fn insert(&self, hash: u64) -> bool {
        let hash = hash.max(1);
        for at in (0..=self.current.load(Acquire)).rev() {
            if let Some(is_new) = self.table(at).insert(hash) {
                return is_new;
            } else if at > 0 {
                self.table(at - 1);
                self.current.fetch_min(at - 1, Release);
            }
        }
        self.table(0).bucket(hash)[(hash >> 56) as usize % WAYS].store(hash, Relaxed);
        true
    }

    /// Makes the table if need be, with the hashes of the next smaller one.
    fn table(&self, at: usize) -> &Table {
        self.tables[at].get_or_init(|| {
            let table = Table(bytemuck::zeroed_slice_box(1 << (self.bits - at as u32 * GROWTH)));
            let smaller = self.tables.get(at + 1).and_then(OnceLock::get);
            let hashes = smaller.iter().flat_map(|table| &table.0).map(|slot| slot.load(Relaxed));
            hashes.filter(|&hash| hash != 0).for_each(|hash| _ = table.insert(hash));
            table
        })
    }
}

impl Table {
    /// Whether `hash` is new; `None` if it is, and its bucket is full.
    fn insert(&self, hash: u64) -> Option<bool> {
        self.bucket(hash).iter().find_map(|slot| match slot.load(Relaxed) {
            0 => match slot.compare_exchange(0, hash, Relaxed, Relaxed) {
                Ok(_) => Some(true),
                Err(held) => (held == hash).then_some(false),
            },
            held => (held == hash).then_some(false),
        })
    }

    fn bucket(&self, hash: u64) -> &[AtomicU64] {
        let start = (hash as usize).wrapping_mul(WAYS) & (self.0.len() - 1);
        &self.0[start..start + WAYS]
    }
}

#[cfg(test)]
mod tests {
    use xxhash_rust::xxh3::xxh3_64;

    use super::*;

    fn hashes(count: u32) -> impl Iterator<Item = u64> {
        (0..count).map(|n| xxh3_64(&n.to_le_bytes()))
    }

    #[test]
    fn it_may_forget_but_never_invents() {
        let seen = Seen::new(6);
        for hash in hashes(1000) {
            assert!(!seen.contains(hash));
            assert!(seen.insert(hash));
            assert!(seen.contains(hash) && !seen.insert(hash));
        }
    }

    #[test]
    fn it_grows_only_as_needed_and_forgets_nothing_on_the_way() {
        let seen = Seen::new(22);
        assert!(hashes(20_000).all(|hash| seen.insert(hash)));
        assert!(hashes(20_000).all(|hash| seen.contains(hash)));
        assert!(seen.tables[0].get().is_none());
    }
}
