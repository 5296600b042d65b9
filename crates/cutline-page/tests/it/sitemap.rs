//! Sitemaps and feeds.

use std::io::Write;

use cutline_page::sitemap::{self, Sitemap, SitemapError};
use flate2::Compression;
use flate2::write::GzEncoder;

pub(crate) fn parse(body: impl AsRef<[u8]>) -> Result<Sitemap, SitemapError> {
    sitemap::parse(&"https://a.example/map.php".parse().unwrap(), body.as_ref())
}

fn paths(sitemap: &Sitemap) -> Vec<&str> {
    sitemap.pages.iter().map(|page| &page.url[url::Position::BeforePath..]).collect()
}

fn gzip(body: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body.as_ref()).unwrap();
    encoder.finish().unwrap()
}

const URLSET: &str = r#"<?xml version="1.0"?><urlset>
    <url><image:image><image:loc>https://a.example/no.png</image:loc></image:image>
         <loc> https://a.example/1?a&amp;b&c </loc><lastmod>2024-05</lastmod>
         <xhtml:link rel="alternate" hreflang="de" href="https://a.example/de?a&amp;b"/></url>
    <url><loc><![CDATA[https://a.example/2]]></loc></url></urlset>"#;

#[test]
fn the_format_is_told_by_the_content() {
    let utf_16: Vec<u8> =
        format!("\u{FEFF}{URLSET}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for body in [URLSET.into(), gzip(URLSET), utf_16] {
        let sitemap = parse(&body).unwrap();
        assert!(sitemap::sniff(&body) && sitemap.warnings.is_empty());
        assert_eq!(paths(&sitemap), ["/1?a&b&c", "/2"]);
        assert_eq!(sitemap.pages[0].last_modified, "2024-05-01T00:00Z".parse().ok());
        assert_eq!(sitemap.pages[0].alternates[0].url, "https://a.example/de?a&b");
    }
    let list = gzip("\u{FEFF}https://a.example/1\r\n\r\n https://a.example/2 \rURL\n");
    assert_eq!(paths(&parse(&list).unwrap()), ["/1", "/2"]);
    assert!(parse(&list).unwrap().warnings[0].contains("\"URL\"") && !sitemap::sniff(&list));
}

#[test]
fn indexes_and_feeds_are_read() {
    let index =
        parse("<sitemapindex><sitemap><loc>https://a.example/s</loc></sitemap></sitemapindex>");
    assert_eq!(index.unwrap().sitemaps[0].path(), "/s");
    for feed in [
        "<rss><channel><link>https://a.example/no</link><item><link>https://a.example/1</link>\
         <pubDate>Wed, 01 May 2024 02:00:00 +0200</pubDate></item></channel></rss>",
        "<feed><entry><link rel='edit' href='https://a.example/no'/><link href='https://a.example/1'/>\
         <published>2020-01-01</published><updated>2024-05-01T00:00:00Z</updated></entry></feed>",
    ] {
        let sitemap = parse(feed).unwrap();
        assert_eq!(paths(&sitemap), ["/1"]);
        assert_eq!(sitemap.pages[0].last_modified, "2024-05-01T00:00Z".parse().ok());
    }
}

#[test]
fn a_fault_gives_a_warning_and_loses_nothing_else() {
    for (body, count, warning) in [
        (format!("\n\n{URLSET}"), 2, "white space before"),
        (URLSET.replace("2024-05", "yesterday"), 2, "\"yesterday\""),
        (URLSET.replace("https://a.example/2", "/2"), 2, "should be absolute"),
        (URLSET.replace("https://a.example/2", "ftp://a.example/2"), 1, "skipped"),
        (URLSET.replace("]]></loc>", "]]></lock>"), 1, "up to line 5"),
    ] {
        let sitemap = parse(&body).unwrap();
        assert!(sitemap::sniff(body.as_bytes()));
        assert_eq!((sitemap.pages.len(), sitemap.warnings.len()), (count, 1), "{warning}");
        assert!(sitemap.warnings[0].contains(warning), "{:?}", sitemap.warnings);
    }
}

#[test]
fn a_cut_never_gives_half_a_url() {
    for body in
        [URLSET.into(), gzip(URLSET), gzip("https://a.example/1?a&b&c\nhttps://a.example/2\n")]
    {
        for sitemap in (0..body.len()).filter_map(|cut| parse(&body[..cut]).ok()) {
            assert!(
                ["/1?a&b&c", "/2"].starts_with(&paths(&sitemap)) && !sitemap.warnings.is_empty()
            );
        }
    }
}

#[test]
fn stray_byte_order_marks_count_as_white_space() {
    let clean = parse(format!("\n{URLSET}")).unwrap();
    for start in ["\u{FEFF}\u{FEFF}", "\u{FEFF}\u{FEFF}\u{FEFF}", "\r\n\u{FEFF} \u{FEFF}"] {
        let body = format!("{start}{URLSET}");
        assert!(sitemap::sniff(body.as_bytes()), "{start:?}");
        assert_eq!(parse(body).as_ref(), Ok(&clean), "{start:?}");
        assert_eq!(parse(format!("{start}<!doctype html><p>")), Err(SitemapError::Html));
        assert_eq!(parse(start), Err(SitemapError::Empty));
    }
}

#[test]
fn corrupt_gzip_keeps_a_start_and_says_so() {
    let all: Vec<_> = (0..1000).map(|page| format!("/{page}")).collect();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    all.iter().for_each(|path| writeln!(encoder, "https://a.example{path}").unwrap());
    encoder.flush().unwrap();
    // A last block, of the type that DEFLATE reserves.
    let sitemap = parse([encoder.get_ref().as_slice(), &[0b111]].concat()).unwrap();
    let kept = paths(&sitemap);
    assert!(!kept.is_empty() && kept == all[..kept.len()]);
    assert_eq!(sitemap.warnings, ["the gzip data is damaged: corrupt deflate stream"]);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    for (body, error) in [
        ("<!DOCTYPE html><meta charset=utf-8><p>\nhttps://a.example/", SitemapError::Html),
        ("<HTML><body>", SitemapError::Html),
        ("<Error><Code>Denied</Code></Error>", SitemapError::OtherXml("Error".to_owned())),
        (" \n", SitemapError::Empty),
        ("Not found", SitemapError::Unrecognized),
    ] {
        assert_eq!(parse(body), Err(error));
        assert!(!sitemap::sniff(body.as_bytes()));
    }
}

#[test]
fn entities_are_never_expanded() {
    let body = "<!DOCTYPE urlset [<!ENTITY e 'expanded'>]>\
                <urlset><url><loc>https://a.example/&e;</loc></url></urlset>";
    assert_eq!(paths(&parse(body).unwrap()), ["/&e;"]);
}

#[test]
fn the_limits_hold() {
    let sitemap = parse("http://a/\n".repeat(sitemap::MAX_URLS + 1)).unwrap();
    assert_eq!(sitemap.pages.len(), 50_000);
    assert_eq!(sitemap.warnings, ["only the first 50000 URLs were read"]);

    let padding = gzip(" ".repeat(1 << 20)).repeat(1000);
    let sitemap = parse([gzip(URLSET), padding].concat()).unwrap();
    assert_eq!(sitemap.pages.len(), 2);
    assert_eq!(sitemap.warnings, ["only the first 52428800 bytes were read"]);
}

#[test]
fn what_an_editor_did_to_the_file_is_named() {
    for (body, cause) in [
        (&b"https://a.example/caf\xe9\r\n\xef\xbb\xbfhttps://a.example/1"[..], "UTF-8"),
        (b"<urlset><url><loc>/caf\xe9</loc></url><url>https://a.example/1</url></urlset>", "UTF-8"),
        (b"<urlset><URL>https://a.example/0</URL><url>https://a.example/1</url></urlset>", "case"),
    ] {
        let sitemap = parse(body).unwrap();
        assert_eq!(paths(&sitemap), ["/1"]);
        assert!(matches!(&*sitemap.warnings, [only] if only.contains(cause)), "{sitemap:?}");
    }
}
