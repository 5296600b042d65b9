use std::time::Duration;

use cutline_core::RobotsPolicy::{Ignore, NamedOnly, Obey};
use cutline_core::robots::{MAX_BYTES, MAX_CRAWL_DELAY, Robots, Verdict};
use url::Url;

pub(crate) fn url(path: &str) -> Url {
    Url::parse(&format!("http://a.example{path}")).unwrap()
}

pub(crate) fn verdict(file: impl AsRef<[u8]>, token: &str, path: &str) -> Verdict {
    Robots::parse(file.as_ref()).verdict(&[token.to_owned()], Obey, &url(path))
}

pub(crate) fn delay(file: impl AsRef<[u8]>, token: &str) -> Option<f64> {
    Robots::parse(file.as_ref()).crawl_delay(&[token.to_owned()], Obey).map(|d| d.as_secs_f64())
}

#[test]
fn the_deciding_line_is_named() {
    let file = "User-agent: *\r\n\r\nDisallow: /shop # all\rALLOW /shop/é\nAllow: /a/index.html\n\
                Disallow: /a\nDisallow: /b\nAllow: /b\nAllow: /b\nDisallow: /\x1b[2J";
    for (path, allowed, line, rule) in [
        ("/shop/cart", false, 3, "Disallow: /shop"),
        ("/shop/é", true, 4, "Allow: /shop/é"),
        ("/a/", true, 5, "Allow: /a/index.html"),
        ("/a/b", false, 6, "Disallow: /a"),
        ("/b", true, 8, "Allow: /b"),
        ("/%1b[2J", false, 10, "Disallow: /\u{FFFD}[2J"),
    ] {
        let found = verdict(file, "bot", path);
        let found = (found.allowed, found.line, found.rule.as_deref());
        assert_eq!(found, (allowed, Some(line), Some(rule)), "{path}");
    }
    assert_eq!(verdict(file, "bot", "/other"), Verdict::default());
}

#[test]
fn patterns_match_every_spelling_of_a_path() {
    for (pattern, path, matches) in [
        ("/a%2Ab", "/a*b", true),
        ("/a%2Ab", "/a%2ab", true),
        ("/a%2Ab", "/axxb", false),
        ("/a%24", "/a$b", true),
        ("/a%24", "/a", false),
        ("/a$b", "/a$b", true),
        ("/%7ejoe", "/~joe", true),
        ("/~joe", "/%7Ejoe", true),
        ("/ツ", "/%e3%83%84", true),
        ("/my files", "/my%20files", true),
        ("/*?q='", "/find?q='a'", true),
        ("/{id}", "/{id}", true),
        ("/a%2Fb", "/a/b", false),
        ("/a?", "/a%3F", false),
        ("/a?", "/a?", true),
        ("/a$", "/a#top", true),
        ("/*%", "/a%20b", true),
        ("/*ab*b$", "/ab", false),
        ("/*ab*b$", "/abb", true),
        ("admin", "/admin", false),
    ] {
        let found = verdict(format!("User-agent: *\nDisallow: {pattern}"), "bot", path);
        assert_eq!(!found.allowed, matches, "{pattern} on {path}");
    }
    assert!(verdict("User-agent: *\nDisallow: /%7Ejoe/\nAllow: /~joe/a", "bot", "/~joe/a").allowed);
}

#[test]
fn a_client_obeys_the_first_of_its_tokens_that_is_named() {
    let file = b"User-agent: *\nDisallow: /\nUser-agent: bot\nDisallow: /\n\
                 User-agent: Googlebot/2.1\nDisallow: /\nUser-agent: googlebot-image\nDisallow:\n";
    for (tokens, policy, line) in [
        (&["shopbot"][..], Obey, Some(2)),
        (&["shopbot"], NamedOnly, None),
        (&["BOT"], NamedOnly, Some(4)),
        (&["bot"], Ignore, None),
        (&["bot/1.0"], Obey, Some(2)),
        (&["googlebot-news", "googlebot"], Obey, Some(6)),
        (&["googlebot-image", "googlebot"], Obey, None),
    ] {
        let tokens: Vec<_> = tokens.iter().map(ToString::to_string).collect();
        assert_eq!(
            Robots::parse(file).verdict(&tokens, policy, &url("/")).line,
            line,
            "{tokens:?}"
        );
    }
}

#[test]
fn only_a_rule_ends_the_agents_of_a_group() {
    let file = "User-agent: a\nSitemap: /s.xml\nCrawl-delay: 1\nHost: x\n\nUser-agent: b\n\
                Disallow: /\nSitemap: /t.xml\nSitemap:\nSitemap: /s.xml";
    assert!(!verdict(file, "a", "/").allowed);
    assert_eq!(Robots::parse(file.as_bytes()).sitemaps(), ["/s.xml", "/t.xml"]);
}

#[test]
fn robots_txt_itself_is_allowed() {
    assert!(verdict("User-agent: *\nDisallow: /", "bot", "/robots.txt").allowed);
    assert!(!verdict("User-agent: *\nDisallow: /", "bot", "/robots.txt.bak").allowed);
}

#[test]
fn a_delay_belongs_to_the_agents_above_it() {
    let file = "User-agent: a\nCrawl-delay: 10\nUser-agent: b\nDisallow: /x\nCrawl-delay: 0.5\n\
                User-agent: c\nAllow: /\nUser-agent: *\nCrawl-delay: 2";
    assert_eq!(
        ["a", "b", "c", "d"].map(|t| delay(file, t)),
        [Some(10.), Some(0.5), None, Some(2.)]
    );
    for (value, expected) in
        [("0", None), ("-1", None), ("NaN", None), ("soon", None), ("1e99", Some(MAX_CRAWL_DELAY))]
    {
        let file = format!("User-agent: *\nCrawl-delay: {value}");
        assert_eq!(delay(file, "bot"), expected.as_ref().map(Duration::as_secs_f64), "{value}");
    }
}

#[test]
fn files_saved_on_windows_are_read() {
    let text = "\u{FEFF}User-agent: *\r\nDisallow: /café\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for file in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(verdict(file, "bot", "/café").line, Some(2));
    }
}

#[test]
fn bytes_past_the_limits_are_ignored() {
    let last = "\nDisallow: /a";
    let file = format!("User-agent: *{}", " ".repeat(MAX_BYTES - 13 - last.len()));
    assert_eq!(verdict(file + last + "b\nAllow: /a", "bot", "/a").rule.unwrap(), "Disallow: /a");

    let kept = "a".repeat(16_663 - "Disallow: /".len());
    let file = format!("User-agent: *\nDisallow: /{kept}b");
    assert!(!verdict(&file, "bot", &format!("/{kept}")).allowed);
    assert!(verdict(&file, "bot", &format!("/{}", &kept[1..])).allowed);
}

#[test]
fn a_pattern_that_would_make_a_matcher_backtrack_ends() {
    let file = format!("User-agent: *\nDisallow: /{}b", "*a".repeat(2000));
    let path = format!("/{}", "a".repeat(8000));
    assert!(verdict(&file, "bot", &path).allowed);
    assert!(!verdict(&file, "bot", &(path + "b")).allowed);
}

#[test]
fn what_an_editor_did_to_the_file_is_named() {
    let warning = |file: &[u8]| Robots::parse(file).warning().map(str::to_owned);
    for (file, cause) in [
        (&b"\xff\xfeA\0l\0l\0o\0w\0"[..], "UTF-16, in which Google reads no rule"),
        (b"User-agent: *\nA\0l\0l\0o\0w\0", "line 2 is not UTF-8"),
        (b"User-agent: *\r\nDisallow: /caf\xe9", "line 2 is not UTF-8"),
        ("# Joined\n\u{feff}User-agent: *".as_bytes(), "line 2 holds a byte-order mark"),
        ("Disallow:\u{a0}/a".as_bytes(), "line 1 holds a no-break space"),
    ] {
        assert!(warning(file).unwrap().contains(cause), "{cause}");
    }
    assert_eq!(warning(b"\xef\xbb\xbfDisallow: /caf\xc3\xa9 # Caf\xe9"), None);
}
