//! The pages that are shown in full.

use std::{cmp::Reverse, collections::BTreeMap};

use cutline_core::record::{PageRecord, Severity};

use crate::{
    page::{self, Detail},
    parts::{Address, Badge, Screenshot},
    words::{self, Count},
};

/// How many pages are shown in full.
const PAGES: usize = 100;
/// How many of those are listed before the rest are folded away.
pub(super) const LISTED: usize = 10;
/// The most bytes of PNG in one file.
pub(super) const SCREENSHOT_BYTES: usize = 8 << 20;

/// Worst first; then those with a byte map, the largest, and the first met.
type Rank = (Reverse<(Option<Severity>, bool, Option<u64>)>, u64);

#[derive(Debug, Default)]
pub(super) struct Flagged {
    worst: BTreeMap<Rank, Page>,
    pub(super) total: Count,
    /// How many screenshots there was no room for.
    pub(super) screenshots_left_out: Count,
}

#[derive(Debug)]
pub(super) struct Page {
    pub(super) number: u64,
    pub(super) address: Address,
    pub(super) client: String,
    pub(super) badge: Badge,
    pub(super) verdict: String,
    pub(super) detail: Detail,
    url: String,
}

impl Flagged {
    pub(super) fn add(&mut self, page: &PageRecord, number: u64) {
        let severity = page::worst(page);
        let has_map = page.layout.is_some();
        if severity < Some(Severity::Warning) && !has_map {
            return;
        }
        self.total.0 += 1;
        let rank = (Reverse((severity, has_map, cutline_audit::whole_bytes(page))), number);
        if self.worst.len() == PAGES {
            match self.worst.last_entry() {
                Some(least) if rank < *least.key() => drop(least.remove()),
                _ => return,
            }
        }
        let shown = Page {
            number,
            address: Address::new(&page.url),
            client: page.client.clone(),
            badge: Badge(severity),
            verdict: words::line(&cutline_audit::verdict(page).sentence),
            detail: Detail::new(page, 4),
            url: page.url.clone(),
        };
        self.worst.insert(rank, shown);
    }

    /// The pages, worst first, with their screenshots while there is room.
    pub(super) fn take<E>(
        &mut self,
        mut screenshot: impl FnMut(&str, &str) -> Result<Option<Vec<u8>>, E>,
    ) -> Result<Vec<Page>, E> {
        let mut pages = Vec::from_iter(std::mem::take(&mut self.worst).into_values());
        let mut room = SCREENSHOT_BYTES;
        for page in &mut pages {
            match screenshot(&page.client, &page.url)? {
                Some(png) if png.len() <= room => {
                    room -= png.len();
                    page.detail.screenshot = Some(Screenshot::new(&png));
                }
                Some(_) => self.screenshots_left_out.0 += 1,
                None => {}
            }
        }
        Ok(pages)
    }
}
