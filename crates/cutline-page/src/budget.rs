//! A bound on what a page can make of itself by repetition.
//!
//! A long base URL is repeated in every link, and an `itemref` repeats whole items. With a budget
//! for each, time and memory stay linear in the size of the page.

/// What every page may spend.
const BASE_BYTES: usize = 4 * 1024 * 1024;
/// What it may spend for each byte of its own.
const BYTES_PER_BYTE: usize = 16;
/// What no page may pass, however large.
const MAX_BYTES: usize = 256 * 1024 * 1024;

pub(crate) struct Budget {
    /// `None` once something has been refused.
    left: Option<usize>,
}

impl Budget {
    pub(crate) fn for_page(page_bytes: usize) -> Self {
        let bytes = page_bytes.saturating_mul(BYTES_PER_BYTE).saturating_add(BASE_BYTES);
        Self { left: Some(bytes.min(MAX_BYTES)) }
    }

    /// Takes `bytes`, if they are there. After one refusal, everything is refused.
    pub(crate) fn spend(&mut self, bytes: usize) -> Option<()> {
        self.left = self.left?.checked_sub(bytes);
        self.left.map(drop)
    }

    pub(crate) fn is_overdrawn(&self) -> bool {
        self.left.is_none()
    }
}
