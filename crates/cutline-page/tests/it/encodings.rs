//! Which encoding a page is read in.

use cutline_page::{encoding_of, read_rendered};
use encoding_rs::{GBK, ISO_2022_JP, SHIFT_JIS};

use crate::page::{Page, paths, read};

#[test]
fn a_byte_order_mark_beats_the_header_which_beats_the_meta() {
    let page = Page::new("\u{FEFF}<p>Привет").charset("windows-1251");
    assert_eq!(page.read().text, "Привет");
    let page = Page::new(b"<meta charset=utf-8><p>\xCF\xF0").charset("\"Windows-1251\"");
    assert_eq!(page.read().text, "Пр");
}

#[test]
fn only_a_real_declaration_counts() {
    for (html, name) in [
        ("<script src='a.js?charset=koi8-r' charset=koi8-r></script>é", "UTF-8"),
        ("<script>'<meta charset=koi8-r>'</script><meta charset=gbk>", "GBK"),
        ("<meta charset=nonsense>é", "UTF-8"),
        ("<?xml version='1.0' encoding='iso-8859-2'?><p>", "ISO-8859-2"),
    ] {
        assert_eq!(
            encoding_of(&Page::new(html).charset("unknown").source()).name(),
            name,
            "{html}"
        );
    }
}

#[test]
fn an_undeclared_encoding_is_detected() {
    for (encoding, text) in [
        (GBK, "这是一个没有正确声明编码的中文网页，我们需要自动检测它的编码。"),
        (SHIFT_JIS, "これは文字コードの宣言がない日本語のページです。"),
        (ISO_2022_JP, "これは日本語です。"),
    ] {
        let html = format!("<meta charest=gbk><p>{text}");
        assert_eq!(read(encoding.encode(&html).0).text, text);
    }
}

#[test]
fn a_query_is_written_in_the_encoding_of_the_page() {
    let page = Page::new(SHIFT_JIS.encode("<a href='/日?q=日&#233;'>").0).charset("shift_jis");
    assert_eq!(paths(&page.read().links), ["/%E6%97%A5?q=%93%FA%26%23233%3B"]);
}

#[test]
fn a_rendered_page_is_utf_8_whatever_it_says() {
    let page = Page::new("<meta charset=gbk><p>é").charset("gbk");
    assert_eq!(read_rendered(&page.source()).text, "é");
}
