//! A URL from a crawl.

use askama::{Template, filters::HtmlSafe};

use crate::words::excerpt;

/// The most characters shown of a URL.
const LONGEST: usize = 2048;

/// A URL, as a link if it is whole and is HTTP or HTTPS, and as text otherwise.
#[derive(Debug, Clone, Template)]
#[template(
    ext = "html",
    source = r#"{% if is_link %}<a class="url" href="{{ url }}">{{ text() }}</a>
        {%- else %}<span class="url">{{ text() }}</span>{% endif %}"#
)]
pub struct Address {
    url: String,
    is_link: bool,
    /// How many bytes of its start go without saying.
    implied: usize,
}

impl HtmlSafe for Address {}

impl Address {
    /// Any text will do.
    pub fn new(whole: &str) -> Self {
        let url = excerpt(whole, LONGEST);
        let is_link = url == whole && (url.starts_with("http://") || url.starts_with("https://"));
        Self { url, is_link, implied: 0 }
    }

    /// The same, shown as a path if it is on `origin`.
    pub(crate) fn on(&self, origin: &str) -> Self {
        let is_there = self.url.strip_prefix(origin).is_some_and(|path| path.starts_with('/'));
        Self { implied: if is_there { origin.len() } else { 0 }, ..self.clone() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.url[self.implied..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_web_addresses_are_links() {
        assert!(Address::new("https://a.example/").is_link);
        let long = format!("https://a.example/{}", "a".repeat(LONGEST));
        for url in ["javascript:alert(1)", " https://a.example/", "data:text/html,a", "//a", &long]
        {
            assert!(!Address::new(url).to_string().contains("href"), "{url}");
        }
    }

    #[test]
    fn only_its_own_origin_goes_without_saying() {
        let origin = "https://a.example";
        assert_eq!(Address::new("https://a.example/b").on(origin).text(), "/b");
        assert_eq!(
            Address::new("https://a.example.org/").on(origin).text(),
            "https://a.example.org/"
        );
    }
}
