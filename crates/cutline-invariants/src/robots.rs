//! robots.txt. The input is a path on the first line, and then the file.

use cutline_core::RobotsPolicy;
use cutline_core::robots::{MAX_CRAWL_DELAY, Robots, Verdict};
use url::{Position, Url};

use crate::{BOM, split_line, unmarked, utf16};

/// A verdict is that of the line that it names, the longest rule decides, and the way in which
/// the file was saved changes nothing.
pub fn check(input: &[u8]) {
    let (path, file) = split_line(input);
    let url = format!("https://a.example/{}", String::from_utf8_lossy(path));
    let Ok(url) = Url::parse(&url) else { return };
    let robots = Robots::parse(file);
    let verdict = ask(&robots, &url);

    assert!(ask(&robots, &url.join("/robots.txt").unwrap()).allowed);
    assert!(robots.verdict(&tokens(), RobotsPolicy::Ignore, &url).allowed);
    assert!(robots.crawl_delay(&tokens(), RobotsPolicy::Obey) <= Some(MAX_CRAWL_DELAY));
    for (index, sitemap) in robots.sitemaps().iter().enumerate() {
        assert!(!robots.sitemaps()[..index].contains(sitemap), "{sitemap:?} is listed twice");
    }
    assert!(!verdict.rule.iter().any(|rule| rule.contains(char::is_control)));

    let Some(text) = unmarked(file).filter(|text| !text.starts_with(|c| c >= '\u{f000}')) else {
        return;
    };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let resaved = [format!("{BOM}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "\r")];
    for file in resaved.map(String::into_bytes).into_iter().chain([utf16(&text)]) {
        assert_eq!(ask(&Robots::parse(&file), &url), verdict);
    }

    let lines: Vec<_> = text.split('\n').collect();
    let named = verdict.line.map_or("", |line| lines[line as usize - 1]);
    let alone = for_everyone(named, &url);
    assert_eq!((alone.allowed, alone.rule), (verdict.allowed, verdict.rule));
    check_precedence(&lines, &url);
}

/// Compares the matcher with the definition, on the rules and paths that need no escaping.
fn check_precedence(lines: &[&str], url: &Url) {
    let is_plain = |text: &str, signs: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "/?=&.-_".contains(c) || signs.contains(c))
    };
    let path = &url[Position::BeforePath..Position::AfterQuery];
    if !is_plain(path, "") || path == "/robots.txt" {
        return;
    }
    let (mut file, mut best) = (String::new(), None);
    for line in lines {
        let Some((field @ ("Allow" | "Disallow"), pattern)) = line.split_once(": ") else {
            continue;
        };
        if is_plain(pattern, "*$") && !pattern.is_empty() && !pattern.contains("/index.htm") {
            file.extend([line, "\n"]);
            best = best.max(matches(pattern, path).then_some((pattern.len(), field == "Allow")));
        }
    }
    let verdict = for_everyone(&file, url);
    let length = verdict.rule.map(|rule| rule.split_once(": ").unwrap().1.len());
    assert_eq!(length.map(|length| (length, verdict.allowed)), best);
}

/// Keeps every place in the path that the pattern can have reached.
fn matches(pattern: &str, path: &str) -> bool {
    let unanchored = pattern.strip_suffix('$');
    let mut places = vec![0];
    for byte in unanchored.unwrap_or(pattern).bytes() {
        places = match places.first() {
            Some(&first) if byte == b'*' => (first..=path.len()).collect(),
            _ => (places.into_iter())
                .filter_map(|at| (path.as_bytes().get(at) == Some(&byte)).then_some(at + 1))
                .collect(),
        };
    }
    places.last().is_some_and(|&last| unanchored.is_none() || last == path.len())
}

fn for_everyone(rules: &str, url: &Url) -> Verdict {
    ask(&Robots::parse(format!("User-agent: *\n{rules}").as_bytes()), url)
}

fn ask(robots: &Robots, url: &Url) -> Verdict {
    robots.verdict(&tokens(), RobotsPolicy::Obey, url)
}

fn tokens() -> [String; 2] {
    ["shopbot", "cutline"].map(String::from)
}
