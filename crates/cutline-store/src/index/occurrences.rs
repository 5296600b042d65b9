//! Counts a pattern's occurrences in one field of one segment.

use std::io;

use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, DocSet, InvertedIndexReader, SegmentReader, TERMINATED, Term};

use super::syntax::Pattern;
use super::terms;

/// What another form of a word counts for, beside the form that was typed.
const OTHER_FORM: f32 = 0.25;

/// Calls `found` with pages and counts. A page may come several times, and its counts add up.
pub(super) fn count(
    segment: &SegmentReader,
    field: Field,
    pattern: &Pattern,
    found: impl FnMut(DocId, f32),
) -> tantivy::Result<()> {
    let index = segment.inverted_index(field)?;
    Ok(match pattern {
        Pattern::Forms(term) => forms(&index, term, found),
        Pattern::Phrase(terms) => phrase(&index, field, terms, found),
    }?)
}

fn forms(
    index: &InvertedIndexReader,
    typed: &str,
    mut found: impl FnMut(DocId, f32),
) -> io::Result<()> {
    let family = terms::family(typed).as_bytes();
    let mut forms =
        index.terms().range().ge(family).lt([family, &[u8::MAX]].concat()).into_stream()?;
    while let Some((term, info)) = forms.next() {
        let worth = if term == typed.as_bytes() { 1.0 } else { OTHER_FORM };
        let mut blocks =
            index.read_block_postings_from_terminfo(info, IndexRecordOption::WithFreqs)?;
        while !blocks.docs().is_empty() {
            for (&page, &count) in blocks.docs().iter().zip(blocks.freqs()) {
                found(page, worth * count as f32);
            }
            blocks.advance();
        }
    }
    Ok(())
}

fn phrase(
    index: &InvertedIndexReader,
    field: Field,
    terms: &[String],
    mut found: impl FnMut(DocId, f32),
) -> io::Result<()> {
    // Each term's postings, with how far it is from the end of the phrase.
    let mut lists = Vec::new();
    for (to_end, term) in (0..).zip(terms.iter().rev()) {
        let term = Term::from_field_text(field, term);
        match index.read_postings(&term, IndexRecordOption::WithFreqsAndPositions)? {
            Some(postings) => lists.push((postings, to_end)),
            None => return Ok(()),
        }
    }
    lists.sort_by_key(|(postings, _)| postings.doc_freq());
    let Some(((rarest, to_end), others)) = lists.split_first_mut() else { return Ok(()) };
    let (mut ends, mut positions) = (Vec::new(), Vec::new());
    while let Some(page) = align(rarest, others) {
        if others.is_empty() {
            found(page, rarest.term_freq() as f32);
        } else {
            rarest.positions_with_offset(*to_end, &mut ends);
            let occurs = others.iter_mut().all(|(postings, to_end)| {
                postings.positions_with_offset(*to_end, &mut positions);
                intersect(&mut ends, &positions);
                !ends.is_empty()
            });
            if occurs {
                found(page, ends.len() as f32);
            }
        }
        rarest.advance();
    }
    Ok(())
}

/// Moves every list on to the first page that they all have.
fn align(rarest: &mut SegmentPostings, others: &mut [(SegmentPostings, u32)]) -> Option<DocId> {
    let mut page = rarest.doc();
    while page != TERMINATED {
        let mut reached = others.iter_mut().map(|(list, _)| list.seek(page.max(list.doc())));
        match reached.find(|&reached| reached > page) {
            Some(further) => page = rarest.seek(further),
            None => return Some(page),
        }
    }
    None
}

/// Keeps in `kept` what is also in `other`. Both are sorted.
fn intersect(kept: &mut Vec<u32>, other: &[u32]) {
    let (mut read, mut written, mut at) = (0, 0, 0);
    while let (Some(&mine), Some(&theirs)) = (kept.get(read), other.get(at)) {
        kept[written] = mine;
        written += usize::from(mine == theirs);
        read += usize::from(mine <= theirs);
        at += usize::from(mine >= theirs);
    }
    kept.truncate(written);
}
