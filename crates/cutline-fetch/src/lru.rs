//! A map that is bounded by the size of its values.

use hashlink::LruCache;

/// Drops the entries that were used longest ago to stay within a number of bytes.
pub(crate) struct SizedLru<V> {
    entries: LruCache<String, (V, u64)>,
    size: u64,
    capacity: u64,
}

impl<V> SizedLru<V> {
    pub(crate) fn new(capacity: u64) -> Self {
        Self { entries: LruCache::new_unbounded(), size: 0, capacity }
    }

    pub(crate) fn get(&mut self, key: &str) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<V> {
        let (value, size) = self.entries.remove(key)?;
        self.size -= size;
        Some(value)
    }

    /// Replaces the entry for `key`. A value that could never fit is not kept.
    pub(crate) fn insert(&mut self, key: &str, value: V, size: u64) {
        self.remove(key);
        let size = size + key.len() as u64;
        if size > self.capacity {
            return;
        }
        self.size += size;
        while self.size > self.capacity
            && let Some((_, (_, freed))) = self.entries.remove_lru()
        {
            self.size -= freed;
        }
        self.entries.insert(key.to_owned(), (value, size));
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = V> {
        self.size = 0;
        self.entries.drain().map(|(_, (value, _))| value)
    }
}
