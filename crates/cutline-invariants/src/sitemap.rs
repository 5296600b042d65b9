//! Sitemaps and feeds. The input is the file.

use cutline_page::sitemap::{self, Sitemap};
use url::Url;

use crate::{BOM, assert_normal, gzip, pick, unmarked, utf16};

/// Entries are in normal form and survive being written again, packing changes nothing, and XML
/// that breaks off gives the entries before the break.
pub fn check(file: &[u8]) {
    let url = Url::parse("https://a.example/maps/sitemap.xml").unwrap();
    let parse = |file: &[u8]| sitemap::parse(&url, file);
    let whole = parse(file);
    if !file.starts_with(b"\x1f\x8b") {
        assert_eq!(parse(&gzip(file)), whole);
    }
    if let Some(text) = unmarked(file) {
        assert_eq!(parse(&utf16(text)), parse(format!("{BOM}{text}").as_bytes()));
    }
    let is_xml = sitemap::sniff(file);
    let Ok(whole) = whole else { return assert!(!is_xml, "it was sniffed, but gave {whole:?}") };

    assert!(!whole.warnings.iter().any(|warning| warning.contains(char::is_control)));
    let alternates = whole.pages.iter().flat_map(|page| &page.alternates);
    alternates.map(|other| &*other.url).chain(urls(&whole)).for_each(assert_normal);

    let entry = |url: &str| format!("<url><loc>{}</loc></url>", url.replace('&', "&amp;"));
    let written = format!("<urlset>{}</urlset>", urls(&whole).map(entry).collect::<String>());
    let again = parse(written.as_bytes()).unwrap();
    assert!(urls(&again).eq(urls(&whole)) && again.warnings.is_empty(), "{again:?}");

    // The decoder drops the stretch in which it meets corrupt data, and a cut may fall inside that.
    let is_corrupt = whole.warnings.iter().any(|warning| warning.contains("corrupt deflate"));
    if is_xml
        && !is_corrupt
        && let Ok(start) = parse(&file[..pick(file, file.len())])
    {
        assert!(whole.pages.starts_with(&start.pages), "{start:?}");
        assert!(whole.sitemaps.starts_with(&start.sitemaps), "{start:?}");
    }
}

fn urls(sitemap: &Sitemap) -> impl Iterator<Item = &str> {
    sitemap.pages.iter().map(|page| &page.url).chain(&sitemap.sitemaps).map(Url::as_str)
}
