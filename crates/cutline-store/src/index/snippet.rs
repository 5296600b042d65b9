//! The passage of a page that best shows why it was found.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem;

use super::syntax::{Clause, Pattern};
use super::words::{SEPARATOR, Words};
use super::{SNIPPET_CHARS, terms};

/// This much of a page is read word by word. Further on, only the surroundings of the query's
/// words as typed are, so that a long page costs little more than a short one.
const READ_BYTES: usize = 8 << 10;

/// How many of those surroundings are read for each clause.
const PLACES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Snippet {
    pub(super) text: String,
    pub(super) highlights: Vec<Range<usize>>,
}

/// Where one of the query's patterns occurs.
struct Mark {
    range: Range<usize>,
    pattern: usize,
}

/// A snippet of the description or the body, whichever shows more of the query.
pub(super) fn snippet(description: &str, body: &str, query: &[Clause<'_>], most: usize) -> Snippet {
    let most = most.min(SNIPPET_CHARS);
    let texts = [description, body].into_iter().filter(|text| most > 0 && !text.is_empty());
    let passages = texts.map(|text| {
        let marks = marks(text, query);
        let (shown, start) = densest(text, &marks, most);
        (shown, cut(text, &marks, start, most))
    });
    passages.min_by_key(|&(shown, _)| Reverse(shown)).unwrap_or_default().1
}

fn marks(text: &str, query: &[Clause<'_>]) -> Vec<Mark> {
    let mut marks = Vec::new();
    let mut read = 0;
    for region in regions(text, query) {
        let start = text.ceil_char_boundary(region.start).max(read);
        // A region that starts or ends inside a word would make a word of the part.
        let start = if start == read { start } else { word_end(text, start) };
        read = word_end(text, text.ceil_char_boundary(region.end)).max(start);
        mark(text, start..read, query, &mut marks);
    }
    marks.sort_by_key(|mark| mark.range.start);
    marks
}

fn regions(text: &str, query: &[Clause<'_>]) -> Vec<Range<usize>> {
    let mut regions = Vec::from_iter(Some(0..READ_BYTES));
    let further = text.as_bytes().get(READ_BYTES..).unwrap_or_default().to_ascii_lowercase();
    for clause in query {
        let typed = clause.typed.trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase();
        let stem = match &clause.patterns[..] {
            [Pattern::Forms(term)] => terms::family(term).strip_suffix(SEPARATOR),
            _ => None,
        };
        for needle in [&*typed].into_iter().chain(stem) {
            let in_word = |at: usize| further.get(at).is_some_and(u8::is_ascii_alphabetic);
            let whole = |&at: &usize| {
                let partial = in_word(at.wrapping_sub(1)) || in_word(at + needle.len());
                !needle.is_ascii() || !partial || (needle != typed && !in_word(at.wrapping_sub(1)))
            };
            let places = memmem::find_iter(&further, needle).filter(whole).take(PLACES);
            let places = places.map(|at| READ_BYTES + at);
            regions.extend(places.map(|at| at - SNIPPET_CHARS..at + needle.len() + SNIPPET_CHARS));
        }
    }
    regions.sort_by_key(|region| region.start);
    regions
}

/// Moves `at` past the rest of an ASCII word.
fn word_end(text: &str, at: usize) -> usize {
    at + text[at..].bytes().take(64).take_while(u8::is_ascii_alphanumeric).count()
}

fn mark(text: &str, region: Range<usize>, query: &[Clause<'_>], marks: &mut Vec<Mark>) {
    let patterns = Vec::from_iter(query.iter().flat_map(|clause| &clause.patterns));
    let wanted = Vec::from_iter(patterns.iter().flat_map(|pattern| pattern.terms()));
    let families = Vec::from_iter(wanted.iter().map(|term| terms::family(term)));
    let (mut words, mut term) = (Words::new(&text[region.clone()]), String::new());
    // The latest words in a row that are forms of the query's, with where each starts.
    let mut run = Vec::new();
    while let Some(word) = terms::next(&mut words, &mut term) {
        if !families.iter().any(|family| term.starts_with(family)) {
            run.clear();
            continue;
        }
        let (start, end) = (region.start + word.range.start, region.start + word.range.end);
        run.push((term.clone(), start));
        for (pattern, &wanted) in patterns.iter().enumerate() {
            let range = match wanted {
                Pattern::Forms(typed) => {
                    term.starts_with(terms::family(typed)).then_some(start..end)
                }
                Pattern::Phrase(terms) => {
                    let last = &run[run.len().saturating_sub(terms.len())..];
                    let paired = word.pair && !term.ends_with(SEPARATOR);
                    let end = if paired { text.ceil_char_boundary(end + 1) } else { end };
                    last.iter().map(|(term, _)| term).eq(terms).then(|| last[0].1..end)
                }
            };
            marks.extend(range.map(|range| Mark { range, pattern }));
        }
    }
}

/// How many patterns the best passage shows, and its first mark. It is the first to show them,
/// unless a later one is running text where that is a title, menu or table.
fn densest(text: &str, marks: &[Mark], most: usize) -> (u32, usize) {
    let passages = marks.iter().enumerate().map(|(index, first)| {
        let start = first.range.start;
        let end = text.floor_char_boundary(start + most * 3 / 4);
        let near = marks[index..].iter().take_while(|mark| mark.range.start <= end);
        let shown = near.fold(0_u128, |shown, mark| shown | 1 << (mark.pattern % 128));
        let line = text[start..end].find('\n').unwrap_or(end - start);
        (shown.count_ones(), line > most / 3, Reverse(start))
    });
    passages.max().map_or((0, 0), |(shown, _, Reverse(start))| (shown, start))
}

/// At most `most` characters that start a little before `first`, on one line.
fn cut(text: &str, marks: &[Mark], first: usize, most: usize) -> Snippet {
    let lead = text[..first].char_indices().rev().take(most / 4).last().map_or(first, |(at, _)| at);
    let before = &text[lead..first];
    let sentence = before.rfind('\n').max(before.rfind(". ").map(|dot| dot + 1));
    let word = if lead == 0 { None } else { before.find(' ') };
    let start = lead + sentence.or(word).map_or(0, |space| space + 1);

    let limit = text[start..].char_indices().nth(most).map(|(at, _)| start + at);
    let end = limit.map_or(text.len(), |limit| {
        let space = text[first..text.ceil_char_boundary(limit + 1)].rfind([' ', '\n']);
        space.map(|space| first + space).filter(|space| limit - space < 30).unwrap_or(limit)
    });

    let mut snippet = Snippet::default();
    let shown = Vec::from_iter(marks.iter().filter(|m| m.range.start < end && start < m.range.end));
    for (at, c) in text[start..end].trim_end().char_indices() {
        let from = snippet.text.len();
        snippet.text.push(if c.is_control() { ' ' } else { c });
        if shown.iter().any(|mark| mark.range.contains(&(start + at))) {
            match snippet.highlights.last_mut() {
                Some(last) if last.end == from => last.end = snippet.text.len(),
                _ => snippet.highlights.push(from..snippet.text.len()),
            }
        }
    }
    snippet
}
