//! Pages built to take more than linear time or memory.

use cutline_core::record::{Document, PageRecord};

use crate::page::{Page, read};

/// Checks that a record of the document is of a sane size and can be read back.
fn store(document: Document) -> Document {
    let mut record = PageRecord::new("https://a.example/", "cutline");
    record.raw = Some(document);
    let json = serde_json::to_string(&record).unwrap();
    assert!(json.len() < 16 << 20, "{} bytes", json.len());
    serde_json::from_str::<PageRecord>(&json).unwrap().raw.unwrap()
}

#[test]
fn depth_loses_nothing() {
    for (open, stray) in [("<div>", "</p>"), ("<x-a>", "</x-b>"), ("<b>", "<li></li>")] {
        let html = [open.repeat(100_000), stray.repeat(100_000)].concat() + "<a href=/x>deep";
        let document = read(html);
        assert_eq!((&*document.text, &*document.links[0].text), ("deep", "deep"));
    }
}

#[test]
fn nested_links_and_headings_do_not_repeat_their_text() {
    let document = store(read("<h1><a href=/x><object>word".repeat(5000)));
    assert!(document.links.iter().all(|link| link.text == "word"));
    assert!(document.headings.iter().all(|heading| heading.text == "word"));
}

#[test]
fn a_huge_base_is_not_repeated_without_end() {
    let links: String = (0..5000).map(|n| format!("<a href={}>", n % 10)).collect();
    let page = Page::new(format!("<base href=/{}/>{links}", "x".repeat(100_000)));
    let document = store(page.read());
    assert!(!document.links.is_empty() && document.warnings[0].contains("too long"));
}

#[test]
fn items_cannot_multiply_without_end() {
    let doubling =
        (0..40).map(|n| format!("<p id={n} itemprop='a b' itemscope itemref={}>", n + 1));
    for html in [
        format!("<p itemscope itemref=0>{}", doubling.collect::<String>()),
        "<div itemscope itemprop=a><i itemprop=a></i>".repeat(5000),
        format!("<div itemscope>{}", "<div itemprop=a>some words".repeat(5000)),
        format!(
            "<div id=a>{}</div>{}",
            "<p itemprop=a>".repeat(3000),
            "<p itemscope itemref=a>".repeat(3000)
        ),
        "<div vocab=v: typeof=T property='a b'>".repeat(5000),
        format!("<div vocab={} typeof=T>{}", "v".repeat(50_000), "<p property=a>".repeat(5000)),
    ] {
        let document = store(read(&html));
        assert!(document.warnings[0].contains("structured data"), "{}", &html[..60]);
    }
}

#[test]
fn an_item_does_not_hold_itself() {
    let document = read("<p itemscope itemref=a><p id=a itemprop=x itemscope itemref=a>");
    assert_eq!(document.structured_data[0].data, serde_json::json!({"x": {}}));
}

#[test]
fn deep_json_is_refused() {
    for (depth, is_kept) in [(64, true), (65, false), (100_000, false)] {
        let json = format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth));
        let document = store(read(format!("<script type=application/ld+json>{json}</script>")));
        assert_eq!(document.structured_data.len(), usize::from(is_kept));
        assert_eq!(document.invalid_json_ld.len(), usize::from(!is_kept));
    }
}

#[test]
fn a_huge_map_is_merged_and_its_totals_stay_exact() {
    use cutline_core::record::RegionKind;

    let html = "x<br>".repeat(300_000) + &format!("<style id=last>{}</style>", " ".repeat(5000));
    let layout = cutline_page::layout(&Page::new(&html).source());
    assert!((500_000..500_100).contains(&layout.regions.len()), "{}", layout.regions.len());
    assert_eq!(
        [RegionKind::Text, RegionKind::Markup].map(|it| layout.bytes(it)),
        [300_000, 1_200_000]
    );
    assert!(layout.regions.windows(2).all(|pair| pair[0].end == pair[1].offset));
    assert!(layout.regions.iter().any(|region| region.label.as_deref() == Some("style#last")));
    assert_eq!(layout.regions.last().unwrap().end, html.len() as u64);
}
