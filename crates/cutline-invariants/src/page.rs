//! HTML. The input is a `Content-Type` on the first line, and then the body.

use cutline_core::Media;
use cutline_core::record::{Document, Layout, Link};
use cutline_page::{Source, encoding_of, layout, lost, media_links, read, read_links};
use http::{HeaderMap, HeaderValue, header::CONTENT_TYPE};
use url::Url;

use crate::{BOM, assert_normal, pick, split_line, unmarked, utf16};

/// Each offset is that of a tag in any encoding, the regions tile the body, reading for links
/// alone agrees with reading in full, and a cut loses nothing that lies before it.
pub fn check(input: &[u8]) {
    let (content_type, body) = split_line(input);
    let url = Url::parse("https://a.example/a/b/c?d").unwrap();
    let headers = HeaderValue::from_bytes(content_type).map(|value| (CONTENT_TYPE, value));
    let headers = HeaderMap::from_iter(headers);
    let is_xml = content_type.starts_with(b"application/");
    let media_type = Some(if is_xml { "application/xhtml+xml" } else { "text/html" });
    let tokens = ["shopbot".to_owned()];
    let resaved = unmarked(body).map(|text| (format!("{BOM}{text}"), utf16(text)));
    let source = |body| Source::new(&url, body, media_type, &headers, &tokens);

    let whole = source(body);
    let (document, map) = (read(&whole), layout(&whole));
    check_document(&whole, &document);
    check_layout(&map, body.len() as u64);
    check_links_only(&read_links(&whole), &document);
    check_cut(&whole, &document, pick(input, body.len()));

    if let Some((narrow, wide)) = &resaved {
        let (narrow_source, wide_source) = (source(narrow.as_bytes()), source(wide));
        let (expected, found) = (read(&narrow_source), read(&wide_source));
        assert_eq!((&found.title, &found.text), (&expected.title, &expected.text));
        let widen = |offset: u64| 2 * narrow[..offset as usize].encode_utf16().count() as u64;
        assert_eq!(starts(&found), Vec::from_iter(starts(&expected).into_iter().map(widen)));

        let (expected, found) = (layout(&narrow_source), layout(&wide_source));
        let spans = |map: Layout| map.elements.into_iter().flat_map(|e| [e.offset, e.end]);
        assert_eq!(Vec::from_iter(spans(found)), Vec::from_iter(spans(expected).map(widen)));
    }
}

/// The offset of everything that starts with a tag.
fn starts(document: &Document) -> Vec<u64> {
    (document.links.iter().map(|link| link.offset))
        .chain(document.headings.iter().map(|heading| heading.offset))
        .chain(document.structured_data.iter().map(|item| item.offset))
        .chain(document.invalid_json_ld.iter().map(|block| block.offset))
        .chain(document.hreflang.iter().filter_map(|other| other.offset))
        .collect()
}

fn check_document(source: &Source<'_>, document: &Document) {
    let media = [Media::Image, Media::Video, Media::Favicon].map(|kind| media_links(source, kind));
    let open: &[u8] = match encoding_of(source).name() {
        "UTF-16LE" => b"<\0",
        "UTF-16BE" => b"\0<",
        _ => b"<",
    };
    for offset in starts(document) {
        assert!(source.body[offset as usize..].starts_with(open), "no tag starts at {offset}");
    }
    assert!(document.links.is_sorted_by_key(|link| link.offset));
    assert!(document.headings.is_sorted_by_key(|heading| heading.offset));

    (document.links.iter().chain(media.iter().flatten()).map(|link| &link.url))
        .chain(&document.canonical)
        .chain(document.hreflang.iter().map(|other| &other.url))
        .chain(document.refresh.iter().map(|refresh| &refresh.url))
        .for_each(|url| assert_normal(url));

    let bounds = document.nosnippet.iter().flat_map(|range| [range.start, range.end]);
    assert!(bounds.clone().is_sorted());
    assert!(bounds.into_iter().all(|bound| document.text.is_char_boundary(bound)));
}

fn check_layout(map: &Layout, length: u64) {
    let end = map.regions.iter().fold(0, |end, region| {
        assert!(region.offset == end && region.end > end, "{region:?} after {end}");
        let mixed: u64 = region.mix.values().sum();
        assert!(region.mix.is_empty() || mixed == region.end - end, "{region:?}");
        region.end
    });
    assert_eq!(end, length);
    assert!(map.elements.is_sorted_by_key(|element| element.offset));
    assert!(map.elements.iter().all(|element| element.offset < element.end && element.end <= end));
    assert!(map.main_text <= Some(end));
}

fn check_links_only(brief: &Document, full: &Document) {
    let best = |url: &str| {
        let same = full.links.iter().filter(|link| link.url == url);
        same.min_by_key(|link| link.nofollow()).map(|link| link.offset)
    };
    let chosen = full.links.iter().filter(|link| best(&link.url) == Some(link.offset));
    let facts = |link: &Link| (link.url.clone(), link.offset, link.rel.clone());
    assert_eq!(Vec::from_iter(brief.links.iter().map(facts)), Vec::from_iter(chosen.map(facts)));
    assert_eq!(
        (&brief.canonical, &brief.robots, &brief.hreflang, &brief.refresh),
        (&full.canonical, &full.robots, &full.hreflang, &full.refresh)
    );
}

fn check_cut(source: &Source<'_>, whole: &Document, cut: usize) {
    let lost = lost(source, cut);
    assert_eq!(cut + lost.body_bytes as usize, source.body.len());
    assert!(whole.text.trim_ascii_end().ends_with(&lost.text));
    assert!(lost.elements.iter().all(|element| element.end > cut as u64));

    // A `<base>` past the cut moves the links before it.
    if encoding_of(source).decode(source.body).0.to_ascii_lowercase().contains("base") {
        return;
    }
    assert!(whole.links.ends_with(&lost.links), "a link before the cut is lost");
    let kept = &whole.links[..whole.links.len() - lost.links.len()];
    assert!(kept.iter().all(|link| link.offset < cut as u64), "a link past the cut is kept");
}
