//! Google's robots.txt compliance cases, and the sample files of crawler-commons.

use std::collections::BTreeSet;
use std::fs;

use cutline_core::RobotsPolicy;
use cutline_core::robots::Robots;
use cutline_testkit::shared_data;
use serde::Deserialize;
use url::Url;

use crate::robots::{delay, verdict};

/// The cases where we differ on purpose: file, index and URL.
const DIFFERENCES: [(&str, u32, &str); 3] = [
    // Google's parser leaves escaping to its caller. A URL that we fetch is always escaped.
    ("non-ascii-paths", 1, "http://foo.bar/foo/bar/ツ"),
    ("non-ascii-paths", 2, "http://foo.bar/foo/bar/ツ"),
    // `%62%61%7A` is `baz`, as in RFC 9309, section 2.2.2.
    ("non-ascii-paths", 3, "http://foo.bar/foo/bar/baz"),
];

#[derive(Deserialize)]
struct Case {
    file: String,
    index: u32,
    robots_hex: String,
    expectations: Vec<Expectation>,
}

#[derive(Deserialize)]
struct Expectation {
    url: String,
    user_agent: String,
    outcome: String,
}

#[test]
#[ignore = "needs ../shared/data"]
fn googles_compliance_cases() {
    let cases = fs::read(shared_data().join("robotstxt-spec/cases.json")).unwrap();
    let cases: Vec<Case> = serde_json::from_slice(&cases).unwrap();
    let (mut tried, mut differences) = (0, Vec::new());
    for Case { file, index, robots_hex: hex, expectations } in &cases {
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let robots = Robots::parse(&Vec::from_iter((0..hex.len()).step_by(2).map(byte)));
        let name = file.trim_start_matches("correctness/").trim_end_matches(".textproto");
        for Expectation { url, user_agent, outcome } in expectations {
            // The cases' empty URL stands for the root.
            let resolved = Url::parse("http://foo.bar/").unwrap().join(url).unwrap();
            let tokens = [user_agent.clone()];
            let allowed = robots.verdict(&tokens, RobotsPolicy::Obey, &resolved).allowed;
            if allowed != (outcome == "ALLOWED") {
                differences.push((name, *index, url.as_str()));
            }
            tried += 1;
        }
    }
    assert_eq!((tried, differences), (146, DIFFERENCES.to_vec()));
}

/// File, token, paths that are allowed, and paths that are not.
const VERDICTS: &[(&str, &str, &str, &str)] = &[
    ("astore.amazon.com-robots", "bot", "/", ""),
    ("crawl-delay-group-merging", "mybot", "/login/", "/private/"),
    ("crawl-delay-group-merging", "yourbot", "/", "/private/ /login/"),
    // As for Google, `bot1` and `bot2` in a file both mean `bot`, and no client's `bot1`.
    ("directive-typos-robots", "bot1", "/dissalow/", ""),
    ("directive-typos-robots", "bot", "/desallow/", "/dissalow/ /useragent/ /useragent-no-colon/"),
    ("dos-line-endings", "bot", "/", ""),
    ("extended-standard-robots", "bot", "/", ""),
    ("extension-robots", "mybot", "/secret/ /admin/", "/private/"),
    ("extensions-group-merging", "mybot", "/", "/private/ /login/"),
    ("extensions-group-merging", "other", "/llms.txt", "/"),
    ("format-errors-robots", "bot", "/whitespace-before-colon", "/whitespace-before-colon/ /"),
    ("malformed-path", "bot", "/wiki/", "/wiki/Wikipedia_talk%3Mediation_Committee/"),
    ("many-user-agents", "BackDoorBot", "", "/ /a"),
    ("many-user-agents", "other", "/", "/bot-trap/"),
    ("merge-rules", "wget", "/foo/bar /ckh/bar", "/tmp/bar"),
    ("merge-rules", "other", "/ckh/bar", "/foo/bar"),
    ("precedence-of-rules", "testy", "/foo/bar", "/foo /foo/baz"),
    ("precedence-of-rules", "wget", "/ /foo /index.html", "/bar"),
    ("relative-sitemap-robots", "bot", "/", "/files/"),
    (
        "rfc9309-example-longest-match-robots",
        "foobot",
        "/example/page/",
        "/example/page/disallowed.gif",
    ),
    ("rfc9309-example-rule-group-merging", "ExampleBot", "/", "/foo /bar /baz"),
    ("rfc9309-example-rule-group-merging", "other", "/baz", "/foo /bar"),
    ("rfc9309-example-simple-robots", "other", "/publications/a.gif /a", "/a.gif /example/"),
    ("rfc9309-example-simple-robots", "foobot", "/example/allowed.gif", "/ /example/"),
    ("rfc9309-example-simple-robots", "bazbot", "/example/ /a.gif", "/example/page.html"),
    ("rfc9309-example-simple-robots", "quxbot", "/example/page.html /a.gif", ""),
    ("robots-with-utf16be-bom", "bot", "/", "/profile /a/output/print"),
    ("robots-with-utf16le-bom", "bot", "/", "/profile /a/output/print"),
    ("robots-with-utf8-bom", "bot", "/", "/profile /a/output/print"),
    ("sitemap-robots", "bot", "/", ""),
    ("sitemap-robots-dedup", "bot", "/", ""),
    ("twitter.com-robots", "googlebot", "/a", "/a?b /a/with_friends"),
    ("wildcards", "bot", "/wishlist/universal", "/a/gcrnsts /gp/registry/wishlist/1/reserve"),
    ("www.flot.com-robots", "bot", "/", "/admin/"),
];

#[test]
#[ignore = "needs ../shared/data"]
fn crawler_commons_samples() {
    let folder = shared_data().join("crawler-commons/robots");
    let read = |name: &str| fs::read(folder.join(format!("{name}.txt"))).unwrap();
    for (name, token, allowed, disallowed) in VERDICTS {
        for (paths, expected) in [(allowed, true), (disallowed, false)] {
            for path in paths.split_whitespace() {
                let found = verdict(read(name), token, path);
                assert_eq!(found.allowed, expected, "{name}: {token} on {path}: {found:?}");
            }
        }
    }
    let covered: BTreeSet<_> = VERDICTS.iter().map(|(name, ..)| name).collect();
    assert_eq!(covered.len(), fs::read_dir(&folder).unwrap().count());

    for (name, token, seconds) in [
        ("astore.amazon.com-robots", "bot", Some(5.)),
        ("dos-line-endings", "bot", Some(1.)),
        ("crawl-delay-group-merging", "mybot", Some(10.)),
        ("crawl-delay-group-merging", "yourbot", None),
        ("crawl-delay-group-merging", "other", Some(30.)),
        ("twitter.com-robots", "googlebot", None),
        ("twitter.com-robots", "msnbot", Some(10.)),
    ] {
        assert_eq!(delay(read(name), token), seconds, "{name}: {token}");
    }

    let sitemaps = |name| Robots::parse(&read(name)).sitemaps().join(" ");
    assert_eq!(sitemaps("relative-sitemap-robots"), "/sitemap.xml");
    assert_eq!(sitemaps("sitemap-robots-dedup"), "http://example.org/sitemap.xml");
    assert_eq!(sitemaps("robots-with-utf16le-bom"), "http://www.newsweek.com/sitemap_index.xml");
    assert_eq!(
        sitemaps("sitemap-robots"),
        "http://domain.com/sitemap.xml http://domain.com/dir/MixedCased-sitemap.xml"
    );
}
