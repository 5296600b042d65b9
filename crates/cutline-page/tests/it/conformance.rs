//! Other projects' test data.

use std::collections::BTreeSet;
use std::fs;

use cutline_core::record::Syntax;
use cutline_page::{PdfError, encoding_of};
use cutline_testkit::shared_data;
use memchr::memmem;
use serde_json::Value;

use crate::page::Page;

fn data(path: &str) -> Vec<u8> {
    fs::read(shared_data().join(path)).unwrap()
}

#[test]
#[ignore = "needs ../shared/data"]
fn html5lib_encodings() {
    let mut count = 0;
    for name in ["tests1.dat", "tests2.dat", "test-yahoo-jp.dat"] {
        let file = data(&format!("html5lib-encoding/{name}"));
        for start in memmem::find_iter(&file, b"#data\n") {
            let case = &file[start + "#data\n".len()..];
            let (html, rest) = case.split_at(memmem::find(case, b"\n#encoding\n").unwrap());
            let label = rest.split(|&byte| byte == b'\n').nth(2).unwrap();
            let actual = encoding_of(&Page::new(html).source());
            let expected = cutline_page::Encoding::for_label(label).unwrap();
            assert_eq!(actual, expected, "{}", String::from_utf8_lossy(html));
            count += 1;
        }
    }
    assert_eq!(count, 82);
}

#[tokio::test]
#[ignore = "needs ../shared/data"]
async fn pdfs() {
    for (name, title, phrase) in [
        ("minimal-document", None, "Lorem ipsum dolor sit amet"),
        ("002-trivial-libre-office-writer", None, "Lorem ipsum dolor sit amet"),
        ("pdflatex-4-pages", None, "here is some text without a meaning"),
        ("pdflatex-outline", None, "Contents"),
        ("google-doc-document", Some("PDF Example Document"), "Beautiful is better than ugly"),
        ("habibi", Some("habibi"), "habibi"),
        ("libre-office-link", None, "This is a link to an awesome blog"),
        ("crazyones-pdfa", None, "The Crazy Ones"),
        ("multicolumn", None, "Two-Column Document with Lorem Ipsum"),
        ("GeoTopo-komprimiert", Some("Geometrie und Topologie"), "Geometrie und Topologie"),
    ] {
        let file = data(&format!("pdf/{name}.pdf"));
        let document = crate::pdf::read(&file).await.unwrap();
        assert_eq!(document.title.as_deref(), title, "{name}");
        assert!(document.text.contains(phrase) && document.warnings.is_empty(), "{name}");
        match crate::pdf::read(&file[..file.len().min(100_000) * 9 / 10]).await {
            Ok(cut) => assert!(cut.warnings[0].contains("ends early"), "{name}"),
            Err(error) => assert!(matches!(error, PdfError::Incomplete), "{name}: {error}"),
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn crawler_commons_sitemaps_and_feeds() {
    // Pages, pages with a date, and sitemaps.
    for (name, expected) in [
        ("sitemaps/atom.xml", (1, 1, 0)),
        ("sitemaps/sitemap.badns.xml", (2, 0, 0)),
        ("sitemaps/sitemap.index.xml", (0, 0, 15)),
        ("sitemaps/sitemap.ns.xml", (2, 0, 0)),
        ("sitemaps/sitemap.txt", (2, 0, 0)),
        ("sitemaps/sitemap.txt.gz", (5, 0, 0)),
        ("sitemaps/sitemap-with-bom.txt", (2, 0, 0)),
        ("sitemaps/xmlSitemap.gz", (5, 4, 0)),
        ("sitemaps/extension/hebdenbridgetimes-articles-sitemap.xml", (74, 74, 0)),
        ("sitemaps/extension/pagemaps-sitemap.xml", (2, 0, 0)),
        ("sitemaps/extension/shinpaideshou-news-sitemap.xml", (3, 0, 0)),
        ("sitemaps/extension/sitemap-images.xml", (1, 0, 0)),
        ("sitemaps/extension/sitemap-links.xml", (3, 0, 0)),
        ("sitemaps/extension/sitemap-mobile.xml", (3, 0, 0)),
        ("sitemaps/extension/sitemap-news.xml", (2, 0, 0)),
        ("sitemaps/extension/sitemap-videos.xml", (3, 0, 0)),
        ("sitemaps/extension/sitemap-videos-tvshow.xml", (1, 0, 0)),
        ("rss/feed.rss", (4, 1, 0)),
        ("rss/xmlRss_pubDate.xml", (7, 5, 0)),
    ] {
        let sitemap = crate::sitemap::parse(data(&format!("crawler-commons/{name}"))).unwrap();
        let dated = sitemap.pages.iter().filter(|page| page.last_modified.is_some()).count();
        assert_eq!((sitemap.pages.len(), dated, sitemap.sitemaps.len()), expected, "{name}");
        assert_eq!(sitemap.warnings, [""; 0], "{name}");
    }
}

/// The cases in which Cutline means to differ from extruct.
const DIFFERENCES: [(&str, &str); 4] = [
    ("AllocateAction.001.jsonld", "a `//` comment is not JSON: the block is reported as invalid"),
    ("JoinAction.001.jsonld", "an HTML comment is not JSON: the block is reported as invalid"),
    ("CreativeWork.001.json", "an item with no properties does not get its text as a `value`"),
    ("SearchAction.001.json", "an `<input>` is not turned into a `PropertyValueSpecification`"),
];

/// Statements about items: a path of property names, and a value.
type Facts = BTreeSet<(String, String)>;

/// Flattens either project's form of Microdata, or any JSON-LD.
fn tree_facts(path: &str, value: &Value, facts: &mut Facts) {
    match value {
        Value::Array(values) => values.iter().for_each(|value| tree_facts(path, value, facts)),
        Value::Object(members) => {
            for (name, value) in members {
                match name.trim_start_matches('@') {
                    "properties" => tree_facts(path, value, facts),
                    name => tree_facts(&format!("{path}/{name}"), value, facts),
                }
            }
        }
        _ => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            facts.insert((path.to_owned(), text.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
    }
}

/// Flattens either project's form of RDFa to triples.
fn graph_facts(nodes: &[Value], facts: &mut Facts) {
    for node in nodes {
        let subject = node["@id"].as_str().filter(|id| !id.starts_with("_:")).unwrap_or("_");
        for (name, values) in node.as_object().unwrap() {
            if name == "@id" || name.ends_with("#usesVocabulary") {
                continue;
            }
            let path = format!("{subject} {}", name.trim_start_matches("http://schema.org/"));
            for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
                tree_facts(&path, value.get("@value").or(value.get("@id")).unwrap_or(value), facts);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn extruct_structured_data() {
    let (mut cases, mut differing, mut agreed, mut total) = (0, BTreeSet::new(), 0, 0);
    let folders = ["schema.org", "schema.org.invalid", "w3c", "w3crdfa"];
    let files =
        folders.iter().flat_map(|f| fs::read_dir(shared_data().join("extruct").join(f)).unwrap());
    for path in files.map(|file| file.unwrap().path()).filter(|p| p.extension().unwrap() == "html")
    {
        for (extension, syntax) in [
            ("jsonld", Syntax::JsonLd),
            ("json", Syntax::Microdata),
            ("expanded.json", Syntax::Rdfa),
        ] {
            let answer = path.with_extension(extension);
            let Ok(json) = fs::read(&answer) else { continue };
            let url = match path.file_stem().unwrap().to_str().unwrap() {
                "microdata.7.1" => "http://blog.example.com/progress-report",
                "microdata.object" => "http://www.example.com/microdata/test",
                _ => "http://www.example.com/index.html",
            };
            let page = Page::new(fs::read(&path).unwrap()).at(url);
            let items =
                page.read().structured_data.into_iter().filter(|item| item.syntax == syntax);
            let items =
                [serde_json::from_slice(&json).unwrap(), items.map(|item| item.data).collect()];
            let [expected, actual] = items.map(|items: Vec<Value>| {
                let mut facts = Facts::new();
                match syntax {
                    Syntax::Rdfa => graph_facts(&items, &mut facts),
                    _ => tree_facts("", &items.into(), &mut facts),
                }
                facts
            });
            // extruct had no base URL for some of its answers.
            let resolved = expected.into_iter().map(|(path, value)| {
                let fact = page.url.join(&value).ok().map(|url| (path.clone(), url.into()));
                fact.filter(|fact| actual.contains(fact)).unwrap_or((path, value))
            });
            let expected: Facts = resolved.collect();
            cases += 1;
            agreed += expected.intersection(&actual).count();
            total += expected.union(&actual).count();
            if expected != actual {
                let name = answer.file_name().unwrap().to_string_lossy().into_owned();
                println!("{name}: only extruct {:?}", &expected - &actual);
                println!("{name}: only Cutline {:?}", &actual - &expected);
                differing.insert(name);
            }
        }
    }
    println!("{} of {cases} cases and {agreed} of {total} facts agree", cases - differing.len());
    assert_eq!(differing, DIFFERENCES.map(|(name, _why)| name.to_owned()).into());
    assert!(agreed * 100 >= total * 94);
}
