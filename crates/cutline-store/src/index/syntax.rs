//! Reads the text of a query. Any text means something.

use super::terms;
use super::words::{SEPARATOR, Words};
use super::{MAX_QUERY_BYTES, MAX_QUERY_WORDS};

const QUOTES: [char; 4] = ['"', '“', '”', '„'];

#[derive(Debug, Default)]
pub(super) struct Parsed<'a> {
    pub(super) required: Vec<Clause<'a>>,
    pub(super) excluded: Vec<Clause<'a>>,
    pub(super) sites: Vec<&'a str>,
    pub(super) excluded_sites: Vec<&'a str>,
    /// Whether a limit left the end of the text unread.
    pub(super) truncated: bool,
}

/// A word, an identifier or a quoted phrase. It matches where all of its patterns do.
#[derive(Debug)]
pub(super) struct Clause<'a> {
    pub(super) typed: &'a str,
    pub(super) patterns: Vec<Pattern>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Pattern {
    /// Any form of the word that has this term.
    Forms(String),
    /// Exactly these terms, in a row.
    Phrase(Vec<String>),
}

impl<'a> Parsed<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut rest = text[..text.floor_char_boundary(MAX_QUERY_BYTES)].trim_start();
        let mut parsed = Self { truncated: text.len() > MAX_QUERY_BYTES, ..Self::default() };
        let mut room = MAX_QUERY_WORDS;
        while !rest.is_empty() {
            // `--force` is a word.
            let negated = rest.strip_prefix('-').filter(|rest| !rest.starts_with('-'));
            let site = strip_site(negated.unwrap_or(rest));
            let (typed, quoted, after) = take_operand(site.or(negated).unwrap_or(rest));
            rest = after.trim_start();

            let mut terms = if site.is_some() { vec![Default::default()] } else { terms_of(typed) };
            parsed.truncated |= terms.len() > room;
            terms.truncate(room);
            room -= terms.len();
            let (clauses, sites) = match negated {
                None => (&mut parsed.required, &mut parsed.sites),
                Some(_) => (&mut parsed.excluded, &mut parsed.excluded_sites),
            };
            match site {
                _ if terms.is_empty() => {}
                Some(_) => sites.push(typed),
                None => clauses.push(Clause { typed, patterns: patterns(terms, quoted) }),
            }
        }
        parsed
    }
}

/// What follows `site:`, if a site does.
fn strip_site(text: &str) -> Option<&str> {
    let (operator, site) = text.split_at_checked("site:".len())?;
    let given = site.starts_with(|c: char| !c.is_whitespace());
    (given && operator.eq_ignore_ascii_case("site:")).then_some(site)
}

/// The text in quotes or up to a space, whether it was quoted, and what follows it.
fn take_operand(text: &str) -> (&str, bool, &str) {
    if let Some(quoted) = text.strip_prefix(QUOTES) {
        let (inside, after) = quoted.split_once(QUOTES).unwrap_or((quoted, ""));
        return (inside, true, after);
    }
    let end = text.find(|c: char| c.is_whitespace() || QUOTES.contains(&c));
    let (word, after) = text.split_at(end.unwrap_or(text.len()));
    (word, false, after)
}

/// Each term, and whether it is a pair.
fn terms_of(text: &str) -> Vec<(String, bool)> {
    let (mut words, mut term) = (Words::new(text), String::new());
    std::iter::from_fn(|| terms::next(&mut words, &mut term).map(|word| (term.clone(), word.pair)))
        .collect()
}

fn patterns(mut terms: Vec<(String, bool)>, quoted: bool) -> Vec<Pattern> {
    let is_unpaired = |(term, pair): &(String, bool)| *pair && term.ends_with(SEPARATOR);
    let is_paired = |term: &(String, bool)| term.1 && !is_unpaired(term);
    let alone = terms.len() == 1 && !quoted;
    // A page may go on where the query stops, so a last character cannot be required to be last.
    // If it ends a pair, that pair vouches for it.
    let last = terms.pop_if(|last| is_unpaired(last) || (alone && !last.1));
    let last = last.filter(|_| !terms.last().is_some_and(is_paired));
    let phrase = Vec::from_iter(terms.into_iter().map(|(term, _)| term));
    let phrase = (!phrase.is_empty()).then_some(Pattern::Phrase(phrase));
    phrase.into_iter().chain(last.map(|(term, _)| Pattern::Forms(term))).collect()
}

impl Pattern {
    pub(super) fn terms(&self) -> &[String] {
        match self {
            Self::Forms(term) => std::slice::from_ref(term),
            Self::Phrase(terms) => terms,
        }
    }
}
