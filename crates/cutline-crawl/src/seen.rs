//! A fixed-size memory of what was met, which spares the catalogue most repeated links.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Slots that a hash may stand in; one bucket fills a cache line.
const WAYS: usize = 8;

/// A set of 64-bit hashes that forgets when it is full. It never blocks and never grows.
pub(crate) struct Seen {
    slots: Box<[AtomicU64]>,
}

impl Seen {
    /// A set of `1 << bits` slots. Its memory is not touched until it is used.
    pub(crate) fn new(bits: u32) -> Self {
        Self { slots: bytemuck::zeroed_slice_box(1 << bits) }
    }

    pub(crate) fn contains(&self, hash: u64) -> bool {
        self.bucket(hash).iter().any(|slot| slot.load(Relaxed) == hash.max(1))
    }

    /// Adds `hash`, and says whether it is new, or was forgotten.
    pub(crate) fn insert(&self, hash: u64) -> bool {
        let bucket = self.bucket(hash);
        for slot in bucket {
            match slot.load(Relaxed) {
                0 if slot.compare_exchange(0, hash.max(1), Relaxed, Relaxed).is_ok() => {
                    return true;
                }
                held if held == hash.max(1) => return false,
                _ => {}
            }
        }
        bucket[(hash >> 56) as usize % WAYS].store(hash.max(1), Relaxed);
        true
    }

    fn bucket(&self, hash: u64) -> &[AtomicU64] {
        let start = (hash as usize).wrapping_mul(WAYS) & (self.slots.len() - 1);
        &self.slots[start..start + WAYS]
    }
}

#[cfg(test)]
mod tests {
    use xxhash_rust::xxh3::xxh3_64;

    use super::*;

    #[test]
    fn it_may_forget_but_never_invents() {
        let seen = Seen::new(6);
        for hash in (0..1000_u32).map(|n| xxh3_64(&n.to_le_bytes())) {
            assert!(!seen.contains(hash));
            assert!(seen.insert(hash));
            assert!(seen.contains(hash) && !seen.insert(hash));
        }
    }
}
