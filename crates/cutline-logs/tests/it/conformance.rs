//! The community's list of crawlers' strings, from monperrus/crawler-user-agents.

use serde::Deserialize;

use crate::agents::name_of;

#[derive(Deserialize)]
struct Listed {
    pattern: String,
    instances: Vec<String>,
}

/// The list's patterns, and the names that their strings must get.
const NAMES: [(&str, &[&str]); 14] = [
    (r"Googlebot\/", &["googlebot", "googlebot-desktop"]),
    ("Googlebot-Mobile", &["googlebot"]),
    ("Googlebot-Image", &["googlebot-image"]),
    ("Googlebot-News", &["googlebot-news"]),
    ("Googlebot-Video", &["googlebot-video"]),
    ("AdsBot-Google([^-]|$)", &["adsbot"]),
    ("AdsBot-Google-Mobile", &["adsbot"]),
    ("Mediapartners-Google", &["adsense"]),
    ("Google-InspectionTool", &["inspection-tool"]),
    ("Storebot-Google", &["storebot"]),
    ("GoogleOther", &["googleother"]),
    ("bingbot", &["bingbot", "adidxbot"]),
    ("GPTBot", &["gptbot"]),
    ("[cC]laude[bB]ot", &["claudebot"]),
];

/// Deliberate differences: part of a string, and the name that it gets.
const DIFFERENCES: [(&str, &str); 2] = [
    // It says whose rules it follows, and does not claim to be AdSense.
    ("(Following Mediapartners-Google)", "other robots"),
    // It ends in a bare "Googlebot", which is a claim.
    ("Gwene/1.0", "googlebot-desktop"),
];

fn strings() -> Vec<(String, String)> {
    let path = cutline_testkit::shared_data().join("crawler-user-agents/crawler-user-agents.json");
    let list: Vec<Listed> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let each =
        |Listed { pattern, instances }| instances.into_iter().map(move |s| (pattern.clone(), s));
    list.into_iter().flat_map(each).collect()
}

#[test]
#[ignore = "needs ../shared/data"]
fn named_crawlers_get_their_names_and_no_other_is_googlebot() {
    let mut named = 0;
    for (pattern, string) in strings() {
        let name = name_of(&string);
        if let Some((_, expected)) = DIFFERENCES.iter().find(|(part, _)| string.contains(part)) {
            assert_eq!(name, *expected, "{string}");
        } else if let Some((_, names)) = NAMES.iter().find(|(listed, _)| *listed == pattern) {
            assert!(names.contains(&&*name), "{string} is {name}");
            named += 1;
        } else {
            assert!(!name.starts_with("googlebot"), "{string} is {name}");
        }
    }
    assert!(named >= 40, "{named}");
}

/// Some robots add only a brand to a browser's string, and only a list of brands could tell.
#[test]
#[ignore = "needs ../shared/data"]
fn few_robots_pass_for_browsers() {
    let strings = strings();
    let missed = strings.iter().filter(|(_, string)| name_of(string) == "browsers").count();
    println!("{missed} of {} pass for browsers", strings.len());
    assert!(missed * 10 < strings.len());
}
