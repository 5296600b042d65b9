//! When segments are merged: as late as search allows.
//!
//! A segment costs a search only a few dictionary look-ups, while a merge rewrites its pages and
//! maps them into memory. tantivy's default policy would merge a young index again and again.

use tantivy::SegmentMeta;
use tantivy::merge_policy::{MergeCandidate, MergePolicy};

const MAX_SEGMENTS: usize = 32;
const MERGED_AT_ONCE: usize = 8;

#[derive(Debug)]
pub(super) struct WhenCrowded;

impl MergePolicy for WhenCrowded {
    fn compute_merge_candidates(&self, segments: &[SegmentMeta]) -> Vec<MergeCandidate> {
        let (stale, mut live): (Vec<_>, Vec<_>) =
            segments.iter().partition(|segment| segment.num_deleted_docs() > segment.num_docs());
        live.sort_by_key(|segment| segment.num_docs());
        let crowd = live.windows(MERGED_AT_ONCE).min_by(|a, b| cost(a).total_cmp(&cost(b)));
        let crowd = crowd.filter(|_| live.len() > MAX_SEGMENTS);
        let merges = stale.chunks(1).chain(crowd);
        merges.map(|merge| MergeCandidate(merge.iter().map(|s| s.id()).collect())).collect()
    }
}

/// Lowest for segments of even size, which keeps each page's merges few, and then for small ones.
fn cost(segments: &[&SegmentMeta]) -> f64 {
    let sizes = || segments.iter().map(|segment| f64::from(segment.num_docs().max(100)));
    sizes().fold(0.0, f64::max) / sizes().sum::<f64>().powf(0.8)
}
