//! A list with a cap, which says what it leaves out.

use crate::words::Count;

/// The first items of a list, and how many there are in all.
#[derive(Debug)]
pub(crate) struct FirstFew<T> {
    pub(crate) shown: Vec<T>,
    pub(crate) total: Count,
}

impl<T> FirstFew<T> {
    /// Makes something to show of each of the first `most` items.
    pub(crate) fn new<I>(
        items: impl IntoIterator<Item = I>,
        most: usize,
        show: impl FnMut(I) -> T,
    ) -> Self {
        let mut items = items.into_iter().fuse();
        let shown: Vec<_> = items.by_ref().take(most).map(show).collect();
        Self { total: Count((shown.len() + items.count()) as u64), shown }
    }

    pub(crate) fn any(&self) -> bool {
        !self.shown.is_empty()
    }

    /// "Showing the first 20 of 300.", if some are left out.
    pub(crate) fn cap(&self) -> Option<String> {
        let shown = Count::of(&self.shown);
        (shown != self.total).then(|| format!("Showing the first {shown} of {}.", self.total))
    }
}
