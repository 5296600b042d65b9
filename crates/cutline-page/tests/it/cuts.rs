//! Offsets and cuts, in several encodings.

use cutline_core::Media;
use cutline_core::record::ElementKind;
use cutline_page::{layout, lost, media_links, read, read_links, read_rendered};
use cutline_testkit::seeded;
use encoding_rs::{EUC_JP, Encoding, GB18030, ISO_2022_JP, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::page::Page;

pub(crate) const SAMPLE: &str = r#"<!DOCTYPE html><html lang=ja><title>表示 &amp; ソ</title>
<link rel=canonical href="/c"><script type="application/ld+json">{"@type": "Thing"}</script>
<script><!-- w("<script></script>") --></script><style>p{background:url(data:;base64,AA==)}</style>
<!-- <a href=no> --><nav><a href="/日本?a=1&amp;b=2#c">日本語</a></nav><h1>七 &notin; 湿</h1>
<div itemscope><p itemprop=n>一 < 二</div><svg><title>t</title><a href=s>能</a></svg>
<template><a href=no>no</a></template><textarea><b></textarea><img alt=絵 src=i.png>"#;

const ENCODINGS: &[&Encoding] =
    &[UTF_8, SHIFT_JIS, ISO_2022_JP, EUC_JP, GB18030, UTF_16LE, UTF_16BE];

/// In ISO-2022-JP 七, 湿 and 自 start with the byte of `<`; in UTF-16 so does 格 and 社 has `>`.
const PIECES: &[&str] = &[
    "七湿自",
    "格社",
    "表ソ能",
    " and ",
    "&lt;",
    "<p>",
    "<!-- 註 -->",
    "<script>'七'</script>",
    "<a title=湿 href=/x>自</a>",
    "<a href=/y>",
    "<h2>格</h2>",
    "<b itemscope itemtype=T>社</b>",
    "<img alt=絵 src='data:;base64,QUJD'>",
];

fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding.encode(text).0.into_owned(),
    }
}

/// A page, and the byte at which each of its pieces starts.
fn build(pieces: &[&'static str], encoding: &'static Encoding) -> (Page, Vec<(&'static str, u64)>) {
    let has_bom = encoding.output_encoding() == UTF_8 && pieces.len().is_multiple_of(2);
    let mut html = String::from(if has_bom { "\u{FEFF}" } else { "" });
    let mut starts = Vec::new();
    for piece in pieces {
        starts.push((*piece, encode(&html, encoding).len() as u64));
        html.push_str(piece);
    }
    (Page::new(encode(&html, encoding)).charset(encoding.name()), starts)
}

fn pieces() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(select(PIECES), 1..30)
}

fn without_space(text: &str) -> String {
    text.split_ascii_whitespace().collect()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn each_offset_is_the_true_byte(pieces in pieces(), encoding in select(ENCODINGS)) {
        let (page, starts) = build(&pieces, encoding);
        let starts_of = |prefix: &str| -> Vec<u64> {
            starts.iter().filter(|(piece, _)| piece.starts_with(prefix)).map(|s| s.1).collect()
        };
        let document = page.read();
        let links: Vec<_> = document.links.iter().map(|link| link.offset).collect();
        let headings: Vec<_> = document.headings.iter().map(|heading| heading.offset).collect();
        let items: Vec<_> = document.structured_data.iter().map(|item| item.offset).collect();
        prop_assert_eq!(links, starts_of("<a"));
        prop_assert_eq!(headings, starts_of("<h2"));
        prop_assert_eq!(items, starts_of("<b"));
        prop_assert_eq!(document.text, crate::page::read(pieces.concat()).text);

        let layout = layout(&page.source());
        let decode = |start: u64, end: u64| {
            encoding.decode_without_bom_handling(&page.body[start as usize..end as usize]).0
        };
        let scripts = layout.elements.iter().filter(|element| element.kind == ElementKind::Script);
        prop_assert_eq!(scripts.clone().map(|s| s.offset).collect::<Vec<_>>(), starts_of("<script"));
        for script in scripts {
            prop_assert_eq!(decode(script.offset, script.end), "<script>'七'</script>");
        }
        let payloads = layout.regions.iter().filter(|region| region.kind.to_string() == "base64");
        let payloads: Vec<_> = payloads.map(|region| decode(region.offset, region.end)).collect();
        prop_assert_eq!(payloads, vec!["QUJD"; starts_of("<img").len()]);
    }

    #[test]
    fn kept_and_lost_are_the_whole(pieces in pieces(), encoding in select(ENCODINGS), cut: Index) {
        let (page, _) = build(&pieces, encoding);
        let cut = cut.index(page.body.len());
        let (whole, kept, lost) = (page.read(), read(&page.cut(cut)), lost(&page.source(), cut));
        prop_assert_eq!(cut as u64 + lost.body_bytes, page.body.len() as u64);

        let places = |links: &[cutline_core::record::Link]| -> Vec<_> {
            links.iter().map(|link| (link.offset, link.url.clone())).collect()
        };
        prop_assert_eq!([places(&kept.links), places(&lost.links)].concat(), places(&whole.links));

        // The kept text may end in a piece of a character, a reference or a tag.
        let whole = without_space(&whole.text);
        let scraps = ["", "<", "</", "&", "&l"].into_iter().flat_map(|markup| {
            ["", "\u{FFFD}", "\u{FFFD}\u{FFFD}", "\u{FFFD}$", "\u{FFFD}("]
                .map(|character| [markup, character].concat())
        });
        let mut sound = scraps.filter_map(|scrap| kept.text.strip_suffix(&scrap));
        let fits = sound.any(|kept| without_space(&format!("{kept}{}", lost.text)) == whole);
        prop_assert!(fits, "{:?} + {:?}", kept.text, lost.text);
    }

    #[test]
    fn any_bytes_can_be_read(
        parts in prop::collection::vec(
            prop_oneof![
                select(crate::oracle::SCRAPS.split('|').collect::<Vec<_>>()).prop_map(Vec::from),
                select(crate::oracle::TAGS.split('|').collect::<Vec<_>>()).prop_map(Vec::from),
                select(SAMPLE.split_inclusive('>').collect::<Vec<_>>()).prop_map(Vec::from),
                prop::collection::vec(any::<u8>(), 1..4),
            ],
            0..60,
        ),
        encoding in select(ENCODINGS),
    ) {
        let page = Page::new(parts.concat()).charset(encoding.name());
        read_in_every_way(&page, page.body.len());
    }
}

fn read_in_every_way(page: &Page, cut: usize) {
    let source = page.cut(cut);
    let links = [read(&source).links, read_links(&source).links, read_rendered(&source).links];
    let links = links.into_iter().flatten().chain(media_links(&source, Media::Image));
    assert!(links.into_iter().all(|link| link.offset < cut as u64));

    let layout = layout(&source);
    let end = layout.regions.iter().fold(0, |end, region| {
        assert!(region.offset == end && region.end > end, "{region:?} after {end}");
        region.end
    });
    assert_eq!(end, cut as u64);
    assert!(
        layout.elements.iter().all(|element| element.offset < element.end && element.end <= end)
    );
}

#[test]
fn every_prefix_can_be_read() {
    for encoding in [UTF_8, SHIFT_JIS, ISO_2022_JP, UTF_16LE] {
        let page = Page::new(encode(SAMPLE, encoding)).charset(encoding.name());
        (0..=page.body.len()).for_each(|cut| read_in_every_way(&page, cut));
    }
}

#[test]
fn a_cut_leaves_what_a_browser_would_show() {
    let page = Page::new("<p>café");
    let document = read(&page.cut(page.body.len() - 1));
    assert_eq!((&*document.text, document.encoding.as_deref()), ("caf\u{FFFD}", Some("UTF-8")));

    assert_eq!(crate::page::read("<p>a<a href='/b'").links, []);
    assert_eq!(crate::page::read("<title>Half a ti").title.as_deref(), Some("Half a ti"));
    assert_eq!(crate::page::read("<p>a<script>let b = '<p>c").text, "a");
}
