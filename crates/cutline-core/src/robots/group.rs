//! The rules under one run of `User-agent` lines.

use std::cmp::Reverse;
use std::fmt;

use super::pattern::Pattern;

#[derive(Debug, Clone)]
pub(super) struct Rule {
    pub(super) allows: bool,
    pub(super) line: u32,
    written: Box<str>,
    pattern: Pattern,
}

impl Rule {
    /// The rules that one line makes: none if it is empty, and two if it allows an index page,
    /// which Google takes to allow the folder's own URL as well.
    pub(super) fn from_line(line: u32, allows: bool, value: &[u8]) -> impl Iterator<Item = Self> {
        let rule = |pattern: &[u8]| Self {
            allows,
            line,
            written: String::from_utf8_lossy(value).replace(char::is_control, "\u{FFFD}").into(),
            pattern: Pattern::new(pattern),
        };
        let folder = memchr::memrchr(b'/', value)
            .filter(|&slash| allows && value[slash..].starts_with(b"/index.htm"))
            .map(|slash| rule(&[&value[..=slash], b"$"].concat()));
        (!value.is_empty()).then(|| rule(value)).into_iter().chain(folder)
    }

    /// The greatest decides: the longest, then `Allow`, then the first in the file.
    pub(super) fn precedence(&self) -> impl Ord + use<> {
        (self.pattern.length, self.allows, Reverse(self.line))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", if self.allows { "Allow" } else { "Disallow" }, self.written)
    }
}

/// Rules in the order of their patterns' heads.
#[derive(Debug, Clone)]
pub(super) struct Group(Vec<Rule>);

impl Group {
    pub(super) fn new(mut rules: Vec<Rule>) -> Self {
        rules.sort_unstable_by(|a, b| a.pattern.head.cmp(&b.pattern.head));
        Self(rules)
    }

    /// Every rule that matches `path`.
    ///
    /// The sorted rules are walked as a trie, so those whose head is no prefix of the path cost
    /// nothing, however many there are.
    pub(super) fn matching<'a>(&'a self, path: &[u8]) -> impl Iterator<Item = &'a Rule> {
        let mut candidates = &self.0[..];
        let levels = (0..=path.len()).map_while(move |depth| {
            candidates.first()?;
            let ended = candidates.partition_point(|rule| rule.pattern.head.len() == depth);
            let (ended, longer) = candidates.split_at(ended);
            let next = path.get(depth);
            let from = longer.partition_point(|rule| rule.pattern.head.get(depth) < next);
            let to = longer.partition_point(|rule| rule.pattern.head.get(depth) <= next);
            candidates = &longer[from..to];
            Some(ended.iter().filter(move |rule| rule.pattern.matches_after_head(&path[depth..])))
        });
        levels.flatten()
    }
}
