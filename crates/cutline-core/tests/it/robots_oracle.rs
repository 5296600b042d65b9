//! Compares verdicts with the `robotstxt` crate, a port of Google's parser.
//!
//! The generated files avoid what `docs/robots.md` lists as differences, and other fields between
//! `User-agent` lines, at which that port ends a group though Google's documentation does not.

use cutline_testkit::seeded;
use proptest::prelude::*;
use proptest::sample::select;
use robotstxt::matcher::{RobotsMatchStrategy, RobotsMatcher};

use crate::robots::{url, verdict};

/// Wildcards by brute force. The port's own matching misses `*é` in `/%2Fé`, since it inserts
/// into its table of positions where Google's code assigns.
#[derive(Default)]
struct ByDefinition;

fn matches(path: &[u8], pattern: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skipped| matches(&path[skipped..], rest)),
        [first, rest @ ..] => path.first() == Some(first) && matches(&path[1..], rest),
    }
}

impl RobotsMatchStrategy for ByDefinition {
    fn match_allow(&self, path: &str, pattern: &str) -> i32 {
        if matches(path.as_bytes(), pattern.as_bytes()) { pattern.len() as i32 } else { -1 }
    }

    fn match_disallow(&self, path: &str, pattern: &str) -> i32 {
        self.match_allow(path, pattern)
    }
}

fn joined(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> + use<> {
    prop::collection::vec(select(pieces), 0..=most).prop_map(|pieces| pieces.concat())
}

fn line() -> impl Strategy<Value = String> {
    let agent = (
        select(&["User-agent", "useragent", "USER-AGENTS"][..]),
        select(&["*", "*", "* all", "*bot", "bot", "Bot/2.1", "bot2", "shopbot", "bot-a", ""][..])
            .prop_map(String::from),
    );
    let rule = (
        select(&["Allow", "allowed", "Disallow", "disallow", "dissalow"][..]),
        (
            select(&["/", "/", "/", "*", ""][..]),
            joined(&["a", "b", "/", "*", "*", "$", "?", "é", "%c3%a9", "%2f", "index.html"], 3),
        )
            .prop_map(|(start, rest)| format!("{start}{rest}")),
    );
    let colon = select(&[": ", ":", " :\t", " "][..]);
    let end = select(&["\n", "\r\n", "\r", " # Allow: /\n", "\n\n<p>\n"][..]);
    (prop_oneof![1 => agent, 3 => rule], colon, end)
        .prop_map(|((key, value), colon, end)| format!("{key}{colon}{value}{end}"))
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn verdicts_are_those_of_googles_parser(
        lines in prop::collection::vec(line(), 0..14),
        paths in prop::collection::vec(joined(&["a", "b", "/", "$", "?", "é", "%2F", "index.html"], 4), 6),
    ) {
        let file = lines.concat();
        for path in paths.iter().map(|path| format!("/{path}")) {
            let url = url(&path);
            let theirs = RobotsMatcher::<ByDefinition>::default().one_agent_allowed_by_robots(&file, "bot", url.as_str());
            prop_assert_eq!(verdict(&file, "bot", &path).allowed, theirs, "{}", path);
        }
    }

    #[test]
    fn a_rule_after_any_bytes_is_read(noise in prop::collection::vec(any::<u8>(), 0..200)) {
        let file = [b" ", &*noise, b"\nUser-agent: bot\nDisallow: /"].concat();
        prop_assert!(!verdict(file, "bot", "/").allowed);
    }
}
