//! Bounds the memory of pages that wait for the indexing thread.
//!
//! tantivy's own queue holds 10,000 documents, of any size.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tantivy::{Document, TantivyDocument};

const MAX_BYTES: usize = 8 << 20;

/// After this long a page is let through, so that a thread that has died is reported, not awaited.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Backlog {
    bytes: Mutex<usize>,
    drained: Condvar,
}

impl Backlog {
    /// Waits for room, which the page gives back when tantivy drops it.
    pub(super) fn admit(self: &Arc<Self>, document: TantivyDocument, bytes: usize) -> Waiting {
        let mut waiting = self.bytes.lock();
        if *waiting > MAX_BYTES {
            self.drained.wait_for(&mut waiting, PATIENCE);
        }
        *waiting += bytes;
        Waiting { document, bytes, backlog: Arc::clone(self) }
    }
}

pub(super) struct Waiting {
    document: TantivyDocument,
    bytes: usize,
    backlog: Arc<Backlog>,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut waiting = self.backlog.bytes.lock();
        *waiting -= self.bytes;
        if *waiting <= MAX_BYTES / 2 {
            self.backlog.drained.notify_all();
        }
    }
}

impl Document for Waiting {
    type Value<'a> = <TantivyDocument as Document>::Value<'a>;
    type FieldsValuesIter<'a> = <TantivyDocument as Document>::FieldsValuesIter<'a>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.document.iter_fields_and_values()
    }
}
