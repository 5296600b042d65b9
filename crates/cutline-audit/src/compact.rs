//! A layout made small enough to store and to draw.

use std::{collections::BTreeMap, ops::Range};

use cutline_core::record::{Layout, Region, RegionKind};

/// Regions smaller than this fraction of their side of the cut are merged.
const GRAIN: u64 = 96;
/// The most elements of one kind that stay, on each side of the cut.
const MAX_ELEMENTS: usize = 20;

/// Merges small regions, so that at most 386 are left and none lies across the body byte `cut_at`,
/// and keeps the first elements of each kind. The bytes of each kind stay exact.
pub fn compact(mut layout: Layout, cut_at: u64) -> Layout {
    let end = layout.regions.last().map_or(0, |region| region.end);
    let cut_at = cut_at.min(end);
    let mut regions = Vec::new();
    for side in [0..cut_at, cut_at..end] {
        let grain = (side.end - side.start).div_ceil(GRAIN);
        let mut run = Run::default();
        for (region, kind, span) in layout.regions.iter().flat_map(parts) {
            let (offset, end) = (span.start.max(side.start), span.end.min(side.end));
            let Some(bytes @ 1..) = end.checked_sub(offset) else { continue };
            if bytes >= grain {
                regions.extend(run.take());
            }
            run.add(region, kind, end, bytes);
            if run.bytes >= grain {
                regions.extend(run.take());
            }
        }
        regions.extend(run.take());
    }
    layout.regions = regions;

    let mut counts = BTreeMap::new();
    layout.elements.retain(|element| {
        let count = counts.entry((element.kind, element.end > cut_at)).or_insert(0);
        *count += 1;
        *count <= MAX_ELEMENTS
    });
    layout
}

/// A region's bytes by kind. Those of one that is merged already are laid end to end.
fn parts(region: &Region) -> impl Iterator<Item = (&Region, RegionKind, Range<u64>)> {
    let whole = region.mix.is_empty().then_some((region.kind, region.end - region.offset));
    let kinds = region.mix.iter().map(|(kind, bytes)| (*kind, *bytes)).chain(whole);
    kinds.scan(region.offset, move |at, (kind, bytes)| {
        *at += bytes;
        Some((region, kind, *at - bytes..*at))
    })
}

/// Regions that are becoming one.
#[derive(Default)]
struct Run<'a> {
    end: u64,
    bytes: u64,
    mix: BTreeMap<RegionKind, u64>,
    largest: Option<(u64, &'a Region)>,
}

impl<'a> Run<'a> {
    fn add(&mut self, region: &'a Region, kind: RegionKind, end: u64, bytes: u64) {
        (self.end, self.bytes) = (end, self.bytes + bytes);
        *self.mix.entry(kind).or_default() += bytes;
        if self.largest.is_none_or(|(most, _)| bytes > most) {
            self.largest = Some((bytes, region));
        }
    }

    fn take(&mut self) -> Option<Region> {
        let Self { end, bytes, mix, largest } = std::mem::take(self);
        let (&kind, _) = mix.iter().max_by_key(|(_, bytes)| **bytes)?;
        let label =
            largest.filter(|(_, one)| one.kind == kind).and_then(|(_, one)| one.label.clone());
        let mut region = Region::new(kind, end - bytes..end, label);
        if mix.len() > 1 {
            region.mix = mix;
        }
        Some(region)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const KINDS: [RegionKind; 3] = [RegionKind::Markup, RegionKind::Text, RegionKind::Svg];

    proptest! {
        #![proptest_config(cutline_testkit::seeded(64))]
        #[test]
        fn it_is_small_and_loses_no_byte(
            drawn in prop::collection::vec((0..3_usize, prop_oneof![9 => 1..20_u64, 1 => 1..5000_u64]), 1..2000),
            cut_at in 0..300_000_u64,
        ) {
            let (mut layout, mut end) = (Layout::default(), 0);
            for (kind, bytes) in drawn {
                layout.regions.push(Region::new(KINDS[kind], end..end + bytes, None));
                end += bytes;
            }
            let small = compact(compact(layout.clone(), end / 2), cut_at);
            prop_assert!(small.regions.len() <= 386);
            prop_assert_eq!(KINDS.map(|kind| small.bytes(kind)), KINDS.map(|kind| layout.bytes(kind)));
            let mut at = 0;
            for region in &small.regions {
                prop_assert_eq!(region.offset, at);
                prop_assert!(region.end <= cut_at || region.offset >= cut_at);
                at = region.end;
            }
            prop_assert_eq!(at, end);
        }
    }
}
