//! The audit of a whole store.

use cutline_audit::{Repeats, Site};
use cutline_core::record::PageRecord;
use cutline_store::{Store, StoreError};

/// As [`Store::for_each_page`], with the findings that only the whole site shows. A cause that
/// several pages share is reported once, on the first of them.
///
/// It reads the store three times, and holds a hash for each URL in between: a finding needs every
/// other page to be known, and the first of a kind says how many follow.
pub fn for_each_audited<E: From<StoreError>>(
    store: &Store,
    each: impl FnMut(PageRecord) -> Result<(), E>,
) -> Result<(), E> {
    for_each_audited_with(store, |_| {}, each)
}

/// As [`for_each_audited`], where `adjust` may add to each record's findings or take from them
/// before those that repeat are folded. It is called twice for each record, and must do the same.
pub fn for_each_audited_with<E: From<StoreError>>(
    store: &Store,
    adjust: impl Fn(&mut PageRecord),
    mut each: impl FnMut(PageRecord) -> Result<(), E>,
) -> Result<(), E> {
    let (mut site, mut repeats) = (Site::default(), Repeats::default());
    store.for_each_page(|record| {
        site.learn(&record);
        Ok::<_, E>(())
    })?;
    let audited = |mut record: PageRecord| {
        record.findings = site.findings(&record);
        adjust(&mut record);
        record
    };
    store.for_each_page(|record| {
        repeats.count(&audited(record));
        Ok::<_, E>(())
    })?;
    store.for_each_page(|record| {
        let mut record = audited(record);
        repeats.fold(&mut record);
        each(record)
    })
}
