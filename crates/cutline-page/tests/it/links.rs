//! Links, and the files that a page refers to.

use cutline_core::{Media, urls};
use cutline_page::{media_links, read_links};
use cutline_testkit::seeded;
use proptest::prelude::*;
use proptest::sample::select;

use crate::page::{Page, paths, read};

#[test]
fn the_first_base_binds_every_link() {
    let html = "<a href=early></a><base target=x><base href=/shop/><base href=/no/><a href=item>";
    assert_eq!(paths(&read(html).links), ["/shop/early", "/shop/item"]);
    assert_eq!(paths(&read("<base href='data:,'><a href=d>").links), ["/a/b/d"]);
}

#[test]
fn links_have_their_text_and_rel() {
    let document = read(
        "<link rel=next href=/1><link rel=stylesheet href=/no><a href=/2 rel='UGC,nofollow x'>A <b>b</b></a>\
         <a href=/3 title=no><img alt=''><img alt=Alt></a><a href=/4 title=Title> </a><area href=/5 alt=Area>\
         <iframe src=/6></iframe><iframe src=/no srcdoc=a></iframe><a href=mailto:a@b.example>no</a>\
         <a href=/7><div>in</a>out</div><p hidden><a href=/8>Hidden",
    );
    let links: Vec<_> = document.links.iter().map(|l| (&*l.text, l.rel.join(" "))).collect();
    assert_eq!(paths(&document.links), ["/1", "/2", "/3", "/4", "/5", "/6", "/7", "/8"]);
    let expected = [
        ("", "next"),
        ("A b", "ugc nofollow x"),
        ("Alt", ""),
        ("Title", ""),
        ("Area", ""),
        ("", "frame"),
        ("in", ""),
        ("Hidden", ""),
    ];
    assert_eq!(links, expected.map(|(text, rel)| (text, rel.to_owned())));
}

#[test]
fn links_only_gives_each_url_once_in_its_followable_form() {
    let page = Page::new(
        "<a href=/x rel=nofollow>x</a><a href=/y#1></a><a href=../../x></a><a href=/y#2 rel=ugc></a>\
         <a href=/z rel=ugc></a><a href=/z rel=sponsored></a><meta name=robots content=noindex>",
    );
    let document = read_links(&page.source());
    assert_eq!(paths(&document.links), ["/y", "/x", "/z"]);
    let rels: Vec<_> = document.links.iter().map(|link| link.rel.concat()).collect();
    assert_eq!(rels, ["", "", "ugc"]);
    assert!(document.noindex() && document.text.is_empty());
}

#[test]
fn a_name_that_only_ends_in_a_known_one_makes_no_link() {
    for filler in ["\0", "x"] {
        for count in 0..40 {
            let html = format!("<s{}a href=/no></a><a href=/yes>", filler.repeat(count));
            assert_eq!(paths(&read(&html).links), ["/yes"], "{html:?}");
        }
    }
}

#[test]
fn media_are_found_by_kind() {
    let page = Page::new(
        "<base href=/m/><meta property=og:image content=og.png><meta property=og:image:width content=9>\
         <link rel='shortcut icon' href=i.ico><picture><source srcset='a,1.webp 1x,b.webp, c.webp 2x'>\
         <img src=d.png srcset='d.png 1x' alt=D></picture><img src='data:,'><img src=''>\
         <video poster=p.jpg src=v.mp4><source src=v.webm></video><audio><source src=no.ogg></audio>",
    );
    let found = |media| media_links(&page.source(), media);
    let images = found(Media::Image);
    assert_eq!(
        paths(&images),
        ["/m/og.png", "/m/a,1.webp", "/m/b.webp", "/m/c.webp", "/m/d.png", "/m/p.jpg"]
    );
    assert_eq!(images[4].text, "D");
    assert_eq!(paths(&found(Media::Video)), ["/m/v.mp4", "/m/v.webm"]);
    assert_eq!(paths(&found(Media::Favicon)), ["/m/i.ico"]);
}

const BASES: &[&str] = &[
    "https://a.example/",
    "https://a.example/a/b/c?q=/%41#f",
    "http://a.example:8080/a//b/",
    "http://me:pw@a.example/a/b",
    "http://a.example/%7e/%/b",
    "http://a.example/c:/d|/e",
    "http://[::1]/a/",
    "ftp://a.example/a/",
];
const PARTS: &[&str] = &[
    "a",
    "b.html",
    "Z",
    "/",
    "/",
    "../",
    "../",
    "./",
    ".",
    "..",
    "?",
    "#",
    "=",
    ":",
    "@",
    "-",
    "_",
    "~",
    "+",
    ",",
    ";",
    "!",
    "$",
    "*",
    "(",
    "'",
    "%",
    "%2e",
    "%7e",
    "\\",
    " ",
    "\t",
    "é",
    "1",
    "0x",
    "http",
    "http:",
    "http://",
    "https://",
    "a.example",
    "xn--",
    ":80",
    ":8080",
    "http://a.example",
];

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn links_resolve_as_the_url_parser_has_it(
        base in select(BASES),
        hrefs in prop::collection::vec(prop::collection::vec(select(PARTS), 0..6), 30),
    ) {
        let hrefs: Vec<String> = hrefs.iter().map(|parts| parts.concat()).collect();
        let html: String = hrefs.iter().map(|href| format!("<a href=\"{href}\">")).collect();
        let page = Page::new(html).at(base).charset("utf-8");
        let expected = hrefs.iter().filter_map(|href| urls::resolve(&page.url, href));
        let actual: Vec<_> = page.read().links.into_iter().map(|link| link.url).collect();
        prop_assert_eq!(actual, expected.map(String::from).collect::<Vec<_>>());
    }
}
