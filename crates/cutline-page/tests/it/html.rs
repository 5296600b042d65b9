//! Titles, headings and text.

use cutline_page::read_rendered;

use crate::page::{Page, paths, read};

#[test]
fn the_first_title_and_description_count() {
    let document = read(
        "<html lang=en-GB><svg><title>icon</title></svg><title> Tea &amp;\n <cake> </title>\
         <title>2</title><meta name=DESCRIPTION content=' Hot  tea '><meta name=description content=2>",
    );
    assert_eq!(document.title.as_deref(), Some("Tea & <cake>"));
    assert_eq!(document.description.as_deref(), Some("Hot tea"));
    assert_eq!(document.language.as_deref(), Some("en-GB"));
    assert_eq!(document.text, "");
}

#[test]
fn text_has_a_line_for_each_block() {
    for (html, text) in [
        ("<h1>A</h1> b<i>c</i>  d \n e<br>f<p>g", "A\nbc d e\nf\ng"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b\nc"),
        ("<pre>a  b\r\n\n c</pre>d\ne", "a b\nc\nd e"),
        ("a<div hidden>b</div>c<p hidden=until-found>d", "ac\nd"),
        (
            "one two three  four five six &amp; seven&#32; eight ",
            "one two three four five six & seven eight",
        ),
        ("<template>a</template><template shadowrootmode=open>b</template>", "b"),
    ] {
        assert_eq!(read(html).text, text);
    }
}

#[test]
fn headings_have_their_level_and_text() {
    let document = read("<h1>A <b>b</b><br>c</h1>d<h2>e<h3>f</h2>g");
    let headings: Vec<_> =
        document.headings.iter().map(|h| (h.level, &*h.text, h.offset)).collect();
    assert_eq!(headings, [(1, "A b c", 0), (2, "e", 25), (3, "f", 30)]);
}

#[test]
fn noscript_is_content_only_before_rendering() {
    let page = Page::new("a<noscript> <a href=/b>b</noscript> c");
    let (raw, rendered) = (page.read(), read_rendered(&page.source()));
    assert_eq!((&*raw.text, paths(&raw.links), &*raw.links[0].text), ("a b c", vec!["/b"], "b"));
    assert_eq!((&*rendered.text, rendered.links.len()), ("a c", 0));
}

#[test]
fn data_nosnippet_keeps_text_out_of_snippets_only() {
    let document = read(
        "a <span data-nosnippet=false>b</span> c <b data-nosnippet>d</b><div data-nosnippet>e<p>f",
    );
    assert_eq!(document.text, "a b c d\ne\nf");
    assert_eq!(document.quotable().collect::<Vec<_>>(), ["a", "c d"]);
}

#[test]
fn a_page_is_scripted_if_rendering_could_change_it() {
    for (html, scripted) in [
        ("<script src=a.js></script>", true),
        ("<script type=module></script>", true),
        ("<script type=' Text/JavaScript '></script>", true),
        ("<iframe srcdoc=a></iframe>", true),
        ("<body onload=go()>", true),
        ("<script type=application/ld+json>{}</script><script type=text/template></script>", false),
        ("<!-- <script></script> --><template><script></script></template>", false),
    ] {
        assert_eq!(read(html).scripted, scripted, "{html}");
    }
}

#[test]
fn xhtml_tags_close_themselves() {
    let page =
        Page::new("<script src='a'/><p>é<![CDATA[<b>]]></p>").of_type("application/xhtml+xml");
    assert_eq!(page.read().text, "é<b>");
}

#[test]
fn other_types_are_not_read_as_html() {
    let page = Page::new("<b>a</b>  &amp;\r\n\r\nb").header("x-robots-tag", "noindex");
    let page = page.of_type("text/plain");
    assert_eq!(page.read().text, "<b>a</b> &amp;\nb");
    let image = page.of_type("image/png").read();
    assert!(image.noindex() && image.text.is_empty());
}
