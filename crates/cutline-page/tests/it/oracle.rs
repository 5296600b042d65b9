//! Links and text, against html5ever's tree.

use cutline_core::urls;
use cutline_page::{read_links, read_rendered};
use cutline_testkit::seeded;
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use proptest::prelude::*;
use proptest::sample::select;

use crate::page::Page;

/// What the tree holds. `text` has no white space, which is the reader's own affair.
#[derive(Debug, Default, PartialEq)]
struct Content {
    hrefs: Vec<String>,
    canonical: Option<String>,
    text: String,
}

fn gather(node: &Handle, mut shown: bool, mut in_head: bool, content: &mut Content) {
    match &node.data {
        NodeData::Text { contents } if shown => content.text.push_str(&contents.borrow()),
        NodeData::Element { name, attrs, .. } => {
            let get = |wanted: &str| {
                let attrs = attrs.borrow();
                attrs.iter().find(|a| &*a.name.local == wanted).map(|a| a.value.to_string())
            };
            match &*name.local {
                "a" | "area" => content.hrefs.extend(get("href")),
                "head" => in_head = true,
                "link" if in_head => content.canonical = content.canonical.take().or(get("href")),
                "script" | "style" | "title" | "iframe" | "noscript" | "noframes" | "desc" => {
                    shown = false;
                }
                _ => shown &= get("hidden").is_none(),
            }
        }
        _ => {}
    }
    node.children.borrow().iter().for_each(|child| gather(child, shown, in_head, content));
}

fn compare(html: &str) -> Result<(), TestCaseError> {
    let page = Page::new(html).charset("utf-8");
    let dom = html5ever::parse_document(RcDom::default(), Default::default()).one(html);
    let mut expected = Content::default();
    gather(&dom.document, true, false, &mut expected);
    let resolve = |href: &String| urls::resolve(&page.url, href).map(String::from);
    expected.hrefs = expected.hrefs.iter().filter_map(resolve).collect();
    expected.canonical = expected.canonical.as_ref().and_then(resolve);

    let document = read_rendered(&page.source());
    let hrefs = document.links.into_iter().map(|link| link.url).collect();
    let mut actual = Content { hrefs, canonical: document.canonical, text: document.text };
    for content in [&mut expected, &mut actual] {
        // A browser drops a NUL in some elements and replaces it in others; Cutline drops them all.
        content.text.retain(|c| !c.is_ascii_whitespace() && c != '\u{FFFD}');
        // A browser copies an anchor that a block interrupts.
        content.hrefs.sort();
        content.hrefs.dedup();
    }
    prop_assert_eq!(actual, expected, "{:?}", html);

    let sorted = |document: cutline_core::record::Document| {
        let mut urls: Vec<_> = document.links.into_iter().map(|link| link.url).collect();
        urls.sort();
        urls
    };
    let mut all = sorted(page.read());
    all.dedup();
    prop_assert_eq!(sorted(read_links(&page.source())), all);
    Ok(())
}

fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
    let pieces: Vec<_> = pieces.split('|').collect();
    prop::collection::vec(select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

/// Scraps of syntax, for the tokenizer.
pub(crate) const SCRAPS: &str = "<|>|</|/|/>|=|\"|'| |\n|\r|\x0C|\0|-|--|!|<!--|-->|--!>|<!|<?|]]>|\
    <![CDATA[|<!DOCTYPE html>|<a |<A\t|<a href=|href| HREF = |href=\"x\"|href='y#z'|</a>|x|é|日|#|;|\
    &|&amp|&amp;|&not|&notin;|&#|&#x|&#65|&#x41;|&#128;|&#0;|&#xD800;|&copy=|?q|<script>|<script|\
    </script>|</SCRIPT |</scripts>|<style>|</style>|<title>|</title>|<textarea>|</textarea>|<xmp>|\
    </xmp>|<iframe>|</iframe>|<noscript>|</noscript>|<p>|<br>";

/// Whole tags, for the rules on where elements end.
pub(crate) const TAGS: &str = "one|two| |<html>|<head>|</head>|<body>|</body>|</html>|<meta>|<img>|\
    <link rel=canonical href=/c>|<title>t</title>|<noscript><img></noscript>|<p>|<p hidden>|</p>|\
    <div>|<div hidden>|</div>|<span>|<span hidden>|</span>|<ul>|</ul>|<li>|<li hidden>|</li>|<dd>|\
    <dt hidden>|<h1 hidden>|<h2>|</h2>|<x-a hidden>|<x-b>|</x-a>|</x-b>|<button hidden>|<button>|\
    </button>|<template>|</template>|<area href=1>|<hr>|</br>|<section hidden>|</section>|\
    <table><tr><td hidden>a<td>b<tr><th><a href=2>c</table>";

const FOREIGN: &str = "one|two|<svg>|</svg>|<svg/>|<g>g</g>|<path/>|<title/>|<style>|</style>|\
    <svg><foreignObject>|</foreignObject>|<![CDATA[x<y]]>|<a href=1>z</a>|<div>|<script/>|<br>";

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn broken_syntax_reads_as_in_a_browser(html in soup(SCRAPS)) {
        compare(&html)?;
    }

    #[test]
    fn elements_end_where_they_do_in_a_browser(html in soup(TAGS)) {
        compare(&format!("<!DOCTYPE html>{html}"))?;
    }

    #[test]
    fn svg_has_its_own_rules(html in soup(FOREIGN)) {
        compare(&html)?;
    }
}

#[test]
fn every_prefix_reads_as_in_a_browser() {
    let html = crate::cuts::SAMPLE;
    for (at, _) in html.char_indices() {
        compare(&html[..at]).unwrap();
    }
}
