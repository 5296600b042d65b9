//! The fields of the JSON that the commands print. A line that leaves `tests/promises/json.txt`
//! breaks somebody's program.

use std::collections::{BTreeMap, BTreeSet};

use expect_test::expect_file;
use serde_json::Value;

use crate::{
    harness::{Desk, EXAMPLE_SITE},
    logs,
};

/// Objects whose keys are data.
const MAPS: [&str; 1] = [".data"];

/// Notes each field under `path`, and the types that it has when it is not null.
fn describe(path: &str, value: &Value, fields: &mut BTreeMap<String, BTreeSet<&str>>) {
    let kind = match value {
        Value::Null => None,
        Value::Bool(_) => Some("boolean"),
        Value::Number(_) => Some("number"),
        Value::String(_) => Some("string"),
        Value::Array(items) => {
            items.iter().for_each(|item| describe(&format!("{path}[]"), item, fields));
            Some("array")
        }
        Value::Object(object) => {
            for (key, value) in
                object.iter().filter(|_| !MAPS.iter().any(|map| path.ends_with(map)))
            {
                describe(&format!("{path}.{key}"), value, fields);
            }
            Some("object")
        }
    };
    let known = fields.entry(path.to_owned()).or_default();
    known.extend(kind);
}

#[tokio::test]
async fn the_json_keeps_its_fields() {
    let desk = Desk::new();
    desk.copy(EXAMPLE_SITE.as_ref(), "site");
    desk.write(
        "site/odd.html",
        "<title>Odd</title><link rel=canonical href=/odd.html><link rel=alternate hreflang=de href=/de>
         <meta name=robots content=nosnippet><h1>Odd</h1><a href=/missing rel=ugc>a</a><a href=/basket>b</a>
         <a href=/folder>c</a><script src=/basket.js></script><script>console.error('oh'); throw 1</script>",
    );
    desk.write("site/folder/index.html", "<p>Moved");
    desk.write("site/sitemap.txt", "http://site.localhost/odd.html");
    desk.write("site/robots.txt", "User-agent: *\nDisallow: /basket\nSitemap: /sitemap.txt");
    // A short crawl can end before its host's pace is sampled.
    desk.copy(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores/format-1/store").as_ref(),
        "paced",
    );
    desk.write("access.log", logs::eventful_log());
    desk.write("google.json", logs::RANGES);

    let mut fields = BTreeMap::new();
    for (shape, command) in [
        ("summary", "crawl site --audit"),
        ("search", "search oolong"),
        ("pages", "export pages --markdown"),
        ("links", "export links"),
        ("findings", "export findings"),
        ("changes", "export changes"),
        ("hosts", "export hosts --store paced"),
        ("fetch", "fetch site/odd.html"),
        ("inspect", "inspect site/catalogue.html"),
        ("check", "check site"),
        ("explain", "explain"),
        ("robots", "robots site/robots.txt http://site.localhost/basket"),
        ("logs", "logs access.log --google-ranges google.json"),
        ("clients", "clients"),
        ("reindex", "reindex"),
        ("keys-create", "keys create --client cutline --label shop"),
        ("keys-list", "keys list"),
    ] {
        let args = Vec::from_iter(command.split(' ').chain(["--format", "json"]));
        describe(shape, &desk.run(&args).await.json(), &mut fields);
    }
    let line = |(path, types)| Vec::from_iter([path].into_iter().chain(types)).join(" ") + "\n";
    let lines =
        String::from_iter(fields.iter().map(|(path, types)| (&**path, types.clone())).map(line));
    expect_file!["../promises/json.txt"].assert_eq(&lines);
}
