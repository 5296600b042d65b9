//! Scores every page that matches a query.
//!
//! A pattern's score is BM25 summed over the page's [zones](super::schema::Zone). Its rarity is
//! counted once for all zones and all forms of a word, among the live pages in scope. tantivy's
//! own scoring takes each field and term apart, and so favours a word's rarest form.

use std::mem;

use tantivy::query::{EnableScoring, Query};
use tantivy::schema::Field;
use tantivy::{DocAddress, Searcher};

use super::occurrences;
use super::schema::{FIELDS, ORDER, Zone};
use super::syntax::{Parsed, Pattern};

/// The weight of each kind of [bonus](bonuses), where the whole query weighs 1.
const BONUS: f32 = 0.7;

/// A score for each page of each segment.
type Scores = Vec<Vec<f32>>;

/// The score of a page that is ruled out. It stays so whatever is added.
const OUT: f32 = f32::NEG_INFINITY;

/// The number of matches, and the best `wanted` of them in order.
pub(super) fn rank(
    searcher: &Searcher,
    scope: &dyn Query,
    query: &Parsed<'_>,
    wanted: usize,
) -> tantivy::Result<(usize, Vec<(f32, DocAddress)>)> {
    let scope = in_scope(searcher, scope)?;
    let pages = scope.iter().flatten().filter(|&&score| score != OUT).count();
    let zones = FIELDS.zones();
    let mut totals = scope.clone();
    let mut rarities = 0.0;
    let required = Vec::from_iter(query.required.iter().flat_map(|clause| &clause.patterns));
    for pattern in &required {
        let scores = score(searcher, &zones, pattern)?;
        let in_scope = scores.iter().flatten().zip(scope.iter().flatten());
        let matches = in_scope.filter(|&(&score, &scope)| score + scope > 0.0).count();
        if matches == 0 {
            return Ok((0, Vec::new()));
        }
        let rarity = (((pages - matches) as f32 + 0.5) / (matches as f32 + 0.5)).ln_1p();
        rarities += rarity;
        combine(&mut totals, &scores, |total, score| match score {
            0.0 => OUT,
            _ => total + rarity * score,
        });
    }
    for (fields, pattern, weight) in bonuses(&required) {
        let zones = Vec::from_iter(zones.into_iter().filter(|zone| fields.contains(&zone.field)));
        let scores = score(searcher, &zones, &pattern)?;
        combine(&mut totals, &scores, |total, score| total + weight * rarities * score);
    }
    for clause in &query.excluded {
        let mut found = filled(searcher, 1.0);
        for pattern in &clause.patterns {
            combine(&mut found, &score(searcher, &zones, pattern)?, f32::min);
        }
        combine(&mut totals, &found, |total, found| if found > 0.0 { OUT } else { total });
    }
    best(searcher, &totals, wanted)
}

fn filled(searcher: &Searcher, score: f32) -> Scores {
    let segments = searcher.segment_readers().iter();
    segments.map(|segment| vec![score; segment.max_doc() as usize]).collect()
}

fn combine(totals: &mut Scores, scores: &Scores, how: impl Fn(f32, f32) -> f32) {
    for (totals, scores) in totals.iter_mut().zip(scores) {
        for (total, &score) in totals.iter_mut().zip(scores) {
            *total = how(*total, score);
        }
    }
}

fn in_scope(searcher: &Searcher, scope: &dyn Query) -> tantivy::Result<Scores> {
    let scope = scope.weight(EnableScoring::disabled_from_searcher(searcher))?;
    let mut scores = filled(searcher, OUT);
    for (segment, scores) in searcher.segment_readers().iter().zip(&mut scores) {
        scope.for_each_no_score(segment, &mut |pages| {
            for &page in pages.iter().filter(|&&page| !segment.is_deleted(page)) {
                scores[page as usize] = 0.0;
            }
        })?;
    }
    Ok(scores)
}

/// The pattern's score before its rarity, which is 0 where it does not occur.
fn score(searcher: &Searcher, zones: &[Zone], pattern: &Pattern) -> tantivy::Result<Scores> {
    let mut scores = filled(searcher, 0.0);
    let (mut counts, mut counted) = (Vec::new(), Vec::new());
    for (segment, scores) in searcher.segment_readers().iter().zip(&mut scores) {
        counts.resize(scores.len(), 0.0);
        for zone in zones {
            occurrences::count(segment, zone.field, pattern, |page, count| {
                if counts[page as usize] == 0.0 {
                    counted.push(page);
                }
                counts[page as usize] += count;
            })?;
            let lengths = segment.get_fieldnorms_reader(zone.field)?;
            for page in counted.drain(..) {
                let count = mem::take(&mut counts[page as usize]);
                scores[page as usize] += zone.score(count, lengths.fieldnorm(page));
            }
        }
    }
    Ok(scores)
}

/// What lifts a page without being required: where to look, for what, and its weight.
fn bonuses(required: &[&Pattern]) -> Vec<([Field; 2], Pattern, f32)> {
    let terms = Vec::from_iter(required.iter().flat_map(|pattern| pattern.terms()).cloned());
    let mut bonuses = Vec::new();
    // The page named `os.path` is the one for `os.path.join`.
    for phrase in required.iter().map(|pattern| pattern.terms()).filter(|terms| terms.len() > 1) {
        bonuses.extend(phrase.iter().map(|term| {
            let word = Pattern::Phrase(vec![term.clone()]);
            ([FIELDS.subject, FIELDS.name], word, BONUS / terms.len() as f32)
        }));
    }
    // So is the one whose title or heading has the query's words side by side.
    if required.len() > 1 {
        bonuses.push(([FIELDS.subject, FIELDS.headings], Pattern::Phrase(terms), BONUS));
    }
    bonuses
}

fn best(
    searcher: &Searcher,
    totals: &Scores,
    wanted: usize,
) -> tantivy::Result<(usize, Vec<(f32, DocAddress)>)> {
    let mut scores = Vec::from_iter(totals.iter().flatten().copied().filter(|&score| score != OUT));
    let Some(last) = wanted.min(scores.len()).checked_sub(1) else {
        return Ok((scores.len(), Vec::new()));
    };
    let least = *scores.select_nth_unstable_by(last, |a, b| b.total_cmp(a)).1;

    let mut best = Vec::new();
    for ((ordinal, segment), totals) in (0..).zip(searcher.segment_readers()).zip(totals) {
        let mut good = (0..).zip(totals).filter(|&(_, &score)| score >= least).peekable();
        if good.peek().is_some() {
            let order = segment.fast_fields().u64(ORDER)?;
            best.extend(
                good.map(|(page, &score)| {
                    (score, order.first(page), DocAddress::new(ordinal, page))
                }),
            );
        }
    }
    let better =
        |a: &(f32, Option<u64>, _), b: &(f32, _, _)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    best.select_nth_unstable_by(last, better);
    best.truncate(last + 1);
    best.sort_unstable_by(better);
    Ok((scores.len(), best.into_iter().map(|(score, _, page)| (score, page)).collect()))
}
