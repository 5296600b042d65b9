//! Connections kept for the next request.

use std::{
    net::IpAddr,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use hashlink::LruCache;
use parking_lot::Mutex;

use super::connection::Connection;

/// A connection is closed when it has not been used for between one and two times this.
const IDLE: Duration = Duration::from_secs(15);

pub(super) struct Pool(Arc<Mutex<Kept>>);

struct Kept {
    /// By origin, with the time of their last use, the latest last.
    origins: LruCache<String, Vec<(Connection, Instant)>>,
    count: usize,
    capacity: usize,
    sweeping: bool,
}

impl Pool {
    pub(super) fn new(capacity: usize) -> Self {
        let origins = LruCache::new(capacity.max(1) + 1);
        Self(Arc::new(Mutex::new(Kept { origins, count: 0, capacity, sweeping: false })))
    }

    /// A connection for `origin` to one of `addresses`. One that can be shared stays in the pool.
    pub(super) fn take(&self, origin: &str, addresses: &[IpAddr]) -> Option<Connection> {
        let kept = &mut *self.0.lock();
        let idle = kept.origins.get_mut(origin)?;
        let fits = |connection: &Connection| {
            addresses.contains(&connection.peer) && !connection.is_closed()
        };
        let at = idle.iter().rposition(|(connection, _)| fits(connection))?;
        if let Some(shared) = idle[at].0.share() {
            idle[at].1 = Instant::now();
            return Some(shared);
        }
        kept.count -= 1;
        Some(idle.remove(at).0)
    }

    pub(super) fn put(&self, origin: &str, connection: Connection, now: Instant) {
        let kept = &mut *self.0.lock();
        kept.count += 1;
        if let Some(idle) = kept.origins.get_mut(origin) {
            let before = idle.len();
            idle.retain(|(other, _)| !other.is_closed() && !other.is_http2());
            kept.count -= before - idle.len();
            idle.push((connection, now));
        } else {
            kept.origins.insert(origin.to_owned(), vec![(connection, now)]);
        }
        while kept.count.max(kept.origins.len()) > kept.capacity {
            let Some((_, idle)) = kept.origins.iter_mut().next() else { break };
            if idle.pop().is_some() {
                kept.count -= 1;
            } else {
                kept.origins.remove_lru();
            }
        }
        if !std::mem::replace(&mut kept.sweeping, true) {
            tokio::spawn(sweep(Arc::downgrade(&self.0)));
        }
    }

    /// Gives out no more of the connections that `origin` has now.
    pub(super) fn forget(&self, origin: &str) {
        let kept = &mut *self.0.lock();
        kept.count -= kept.origins.remove(origin).map_or(0, |idle| idle.len());
    }
}

async fn sweep(pool: Weak<Mutex<Kept>>) {
    loop {
        tokio::time::sleep(IDLE).await;
        let Some(pool) = pool.upgrade() else { return };
        let kept = &mut *pool.lock();
        kept.origins.retain(|_, idle| {
            idle.retain(|(connection, used)| used.elapsed() < IDLE && !connection.is_closed());
            !idle.is_empty()
        });
        kept.count = kept.origins.iter().map(|(_, idle)| idle.len()).sum();
    }
}
