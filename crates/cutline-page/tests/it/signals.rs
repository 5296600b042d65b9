//! Robots directives, canonicals, hreflang and refresh.

use crate::page::{Page, read};

#[test]
fn a_header_for_one_bot_adds_to_the_general_one() {
    let page = Page::new("<p><META NAME=ROBOTS CONTENT=NoSnippet><meta name=other content=none>")
        .header("x-robots-tag", "nofollow")
        .header("x-robots-tag", "ShopBot: NOINDEX, notranslate, otherbot: noimageindex");
    assert_eq!(page.read().robots, ["nofollow", "noindex", "notranslate", "nosnippet"]);
    assert_eq!(page.read_by("bot").read().robots, ["nofollow", "nosnippet"]);
}

#[test]
fn the_strictest_value_wins() {
    for (content, robots) in [
        ("max-snippet:-1, max-snippet: 20, max-snippet:50, max-snippet:x", "max-snippet:20"),
        ("max-image-preview:large,max-image-preview:standard", "max-image-preview:standard"),
        ("noindex nofollow; noindex, nonsense", "noindex nofollow"),
        ("unavailable_after: never, noindex", "noindex"),
    ] {
        let document = read(format!("<meta name=shopbot content='{content}'>"));
        assert_eq!(document.robots.join(" "), robots);
    }
}

#[test]
fn unavailable_after_takes_the_usual_dates() {
    for date in [
        "2010-06-25T15:00:00-08:00",
        "2010-06-25 23:00",
        "25 Jun 2010 15:00:00 PST",
        "Fri, 25 Jun 2010 23:00:00 GMT",
        "Friday, 25-Jun-10 23:00:00 UTC",
    ] {
        for agent in ["", "shopbot: "] {
            let line = format!("{agent}unavailable_after: {date}, nofollow");
            let document = Page::new("").header("x-robots-tag", &line).read();
            assert_eq!(document.unavailable_after, "2010-06-25T23:00Z".parse().ok(), "{line}");
            assert!(document.nofollow());
        }
    }
}

#[test]
fn a_canonical_counts_only_where_the_head_really_is() {
    for (before, after, counts, ended_by) in [
        ("<head>", "</head>", true, None),
        ("<head></head>", "<body>", true, None),
        ("<head><noscript><img></noscript><template><p></template>", "</head>", true, None),
        ("<head></head><body>", "", false, None),
        ("<title></title><p>", "", false, None),
        ("<head><IMG>", "</head>", false, Some((Some("img"), 6))),
        ("<head><iframe></iframe>", "<body>", false, Some((Some("iframe"), 6))),
        ("\nWarning<html><head>", "</head>", false, Some((None, 1))),
    ] {
        let html = format!(
            "{before}<link rel=canonical href=/c#d><link rel=alternate hreflang=de href=/de>{after}"
        );
        let document = read(&html);
        assert_eq!(
            document.canonical.as_deref(),
            counts.then_some("https://a.example/c"),
            "{html}"
        );
        assert_eq!(document.hreflang.len(), usize::from(counts), "{html}");
        let end = document.head_ended_early.as_ref();
        assert_eq!(end.map(|end| (end.element.as_deref(), end.offset)), ended_by, "{html}");
    }
}

#[test]
fn link_headers_give_canonical_and_hreflang() {
    let line = r#"</a,b>; title="x\", </no>; rel=canonical"; rel=preload, <c>;REL="Canonical", </de>; rel=alternate; hreflang="de""#;
    let document = Page::new("<base href=/no/><link rel=canonical media=print href=/no>")
        .header("link", line)
        .read();
    assert_eq!(document.canonical.as_deref(), Some("https://a.example/a/b/c"));
    let alternates: Vec<_> =
        document.hreflang.iter().map(|a| (&*a.language, &*a.url, a.offset)).collect();
    assert_eq!(alternates, [("de", "https://a.example/de", None)]);
    assert!(document.warnings.is_empty());

    let document = Page::new("<link rel=canonical href=/first>").header("link", line).read();
    assert_eq!(document.canonical.as_deref(), Some("https://a.example/first"));
    assert!(document.warnings[0].contains("more than one canonical"));
}

#[test]
fn a_refresh_counts_if_it_leads_elsewhere() {
    for (content, expected) in [
        ("0;url=/x", Some((0, "/x"))),
        (" 5.9 , URL = '/x y' z", Some((5, "/x%20y"))),
        ("3 /x?a=b", Some((3, "/x?a=b"))),
        ("30", None),
        ("0; url=#top", None),
        ("url=/x", None),
        ("0; url=javascript:go()", None),
    ] {
        let expected =
            expected.map(|(seconds, path)| (seconds, format!("https://a.example{path}")));
        let meta = read(format!("<meta http-equiv=Refresh content=\"{content}\">"));
        for document in [meta, Page::new("").header("refresh", content).read()] {
            assert_eq!(document.refresh.map(|r| (r.seconds, r.url)), expected, "{content}");
        }
    }
    assert_eq!(read("<noscript><meta http-equiv=refresh content=0;/x></noscript>").refresh, None);
}
