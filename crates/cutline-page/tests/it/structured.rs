//! JSON-LD, Microdata and RDFa.

use cutline_core::record::Syntax;
use serde_json::json;

use crate::page::read;

#[test]
fn json_ld_gives_an_item_for_each_top_level_object() {
    let document = read(
        r#"<script type="application/LD+json">[{"@type": ["https://schema.org/A", "B"]},
           {"@graph": [{"@type": "C", "x": "&amp;"}, {"@type": "C"}]}]</script>"#,
    );
    let types: Vec<_> = document.structured_data.iter().map(|item| item.types.join(" ")).collect();
    assert_eq!(types, ["A B", "C"]);
    assert_eq!(document.structured_data[1].data["@graph"][0]["x"], "&amp;");
}

#[test]
fn invalid_json_ld_is_reported_at_its_byte() {
    let script = "<script type=application/ld+json>";
    let document = read(format!("{script}{{\"a\": 1,}}</script>{script}{{\"a\": "));
    let faults: Vec<_> = document.invalid_json_ld.iter().map(|f| (f.offset, f.unclosed)).collect();
    assert_eq!(faults, [(0, false), (51, true)]);
    assert!(document.invalid_json_ld[0].message.contains("trailing comma"));
    assert!(document.structured_data.is_empty());
}

#[test]
fn microdata_follows_nesting_and_itemref() {
    let document = read(
        "<p id=extra><span itemprop=color>green</span>\
         <div itemscope itemtype=https://schema.org/Product itemid=#tea itemref='extra offer none'>\
         <h1 itemprop='name alternateName'> Green  <b>tea</b></h1><img itemprop=image src=/1>\
         <link itemprop=image href=/2></div><p itemprop=name>no</p>\
         <div id=offer itemprop=offers itemscope><meta itemprop=price content=3></div>",
    );
    let [item] = &document.structured_data[..] else { panic!("{:?}", document.structured_data) };
    assert_eq!((item.syntax, item.types.concat()), (Syntax::Microdata, "Product".to_owned()));
    let expected = json!({
        "@type": "https://schema.org/Product", "@id": "https://a.example/a/b/c#tea",
        "color": "green", "name": "Green tea", "alternateName": "Green tea",
        "image": ["https://a.example/1", "https://a.example/2"], "offers": {"price": "3"},
    });
    assert_eq!(item.data, expected);
}

#[test]
fn rdfa_has_the_same_shape_and_open_graph_is_no_item() {
    let document = read(
        "<meta property=og:title content=no><div vocab=https://schema.org/ typeof=Product \
         prefix='x: http://x.example/'><b property='name x:n'>Tea</b><a property=url href=/t>no</a>\
         <p property=offers typeof=Offer><i property=price content=3>three</i></div><b property=no>",
    );
    let [item] = &document.structured_data[..] else { panic!("{:?}", document.structured_data) };
    assert_eq!((item.syntax, item.types.concat()), (Syntax::Rdfa, "Product".to_owned()));
    let expected = json!({
        "@type": "https://schema.org/Product", "name": "Tea", "http://x.example/n": "Tea",
        "url": "https://a.example/t", "offers": {"@type": "https://schema.org/Offer", "price": "3"},
    });
    assert_eq!(item.data, expected);
}
