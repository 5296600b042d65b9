//! Robots directives, from meta elements and `X-Robots-Tag`. They add up, and the strictest wins.

use cutline_core::record::Document;
use jiff::Timestamp;

use crate::date;

const FLAGS: [&str; 15] = [
    "all",
    "index",
    "follow",
    "none",
    "noindex",
    "nofollow",
    "nosnippet",
    "indexifembedded",
    "notranslate",
    "noimageindex",
    "noarchive",
    "nocache",
    "nositelinkssearchbox",
    "noai",
    "noimageai",
];
const MAX_SNIPPET: &str = "max-snippet";
const MAX_VIDEO_PREVIEW: &str = "max-video-preview";
const MAX_IMAGE_PREVIEW: &str = "max-image-preview";
const UNAVAILABLE_AFTER: &str = "unavailable_after";
/// From the strictest.
const IMAGE_PREVIEWS: [&str; 3] = ["none", "standard", "large"];

struct Rule {
    name: &'static str,
    value: Option<String>,
    /// Of two rules with one name, the lower is the stricter.
    leniency: i64,
}

/// The directives that bind one client.
pub(crate) struct Directives<'a> {
    tokens: &'a [String],
    rules: Vec<Rule>,
}

/// Whether a meta element's name, or the agent in a header, means the client with these tokens.
pub(crate) fn addresses(agent: &str, tokens: &[String]) -> bool {
    let agent = agent.trim_ascii();
    agent.eq_ignore_ascii_case("robots") || tokens.iter().any(|t| t.eq_ignore_ascii_case(agent))
}

impl<'a> Directives<'a> {
    pub(super) fn new(tokens: &'a [String]) -> Self {
        Self { tokens, rules: Vec::new() }
    }

    /// Adds the content of a meta element that addresses the client.
    pub(super) fn add_meta(&mut self, content: &str) {
        self.add_list(content, false);
    }

    /// Adds one header line, in which `agent:` says whom the directives after it are for.
    pub(super) fn add_header(&mut self, line: &str) {
        self.add_list(line, true);
    }

    fn add_list(&mut self, list: &str, may_name_agents: bool) {
        let list = list.to_ascii_lowercase();
        let mut items = list.split([',', ';']).peekable();
        let mut binds = true;
        while let Some(mut item) = items.next() {
            if may_name_agents
                && let Some((agent, rest)) = item.split_once(':')
                && is_agent(agent.trim_ascii())
            {
                binds = agent.trim_ascii() == "*" || addresses(agent, self.tokens);
                item = rest;
            }
            // The comma after a weekday does not end a date.
            let is_weekday =
                |value: &str| value.trim_ascii().bytes().all(|byte| byte.is_ascii_alphabetic());
            let is_half_a_date = item.split_once(':').is_some_and(|(name, value)| {
                name.ends_with(UNAVAILABLE_AFTER) && is_weekday(value)
            });
            let date = items.next_if(|next| is_half_a_date && date::parse(next).is_some());
            if binds {
                self.add_item(item, date);
            }
        }
    }

    /// Adds an item of a list: one directive or, where commas were forgotten, several.
    fn add_item(&mut self, mut item: &str, date: Option<&str>) {
        while !item.is_empty() {
            let is_separator = |c: char| c == ':' || c.is_ascii_whitespace();
            let (name, rest) = item.split_once(is_separator).unwrap_or((item, ""));
            item = rest.trim_start_matches(is_separator);
            if let Some(name) = FLAGS.into_iter().find(|flag| *flag == name) {
                self.add(Rule { name, value: None, leniency: 0 });
            } else if name == UNAVAILABLE_AFTER {
                let Some(at) = date::parse(date.unwrap_or(item)) else { return };
                let value = Some(at.to_string().to_ascii_lowercase());
                return self.add(Rule { name: UNAVAILABLE_AFTER, value, leniency: at.as_second() });
            } else if name.starts_with("max-") {
                let (value, rest) = item.split_once(is_separator).unwrap_or((item, ""));
                item = rest;
                if let Some(rule) = maximum(name, value) {
                    self.add(rule);
                }
            }
        }
    }

    fn add(&mut self, rule: Rule) {
        match self.rules.iter_mut().find(|known| known.name == rule.name) {
            Some(known) if rule.leniency < known.leniency => *known = rule,
            Some(_) => {}
            None => self.rules.push(rule),
        }
    }

    pub(super) fn finish(self, document: &mut Document) {
        for Rule { name, value, leniency } in self.rules {
            if name == UNAVAILABLE_AFTER {
                document.unavailable_after = Timestamp::from_second(leniency).ok();
            }
            document.robots.push(value.map_or_else(|| name.to_owned(), |v| format!("{name}:{v}")));
        }
    }
}

fn is_agent(name: &str) -> bool {
    !name.contains(' ')
        && ![MAX_SNIPPET, MAX_VIDEO_PREVIEW, MAX_IMAGE_PREVIEW, UNAVAILABLE_AFTER].contains(&name)
}

fn maximum(name: &str, value: &str) -> Option<Rule> {
    let name =
        [MAX_SNIPPET, MAX_VIDEO_PREVIEW, MAX_IMAGE_PREVIEW].into_iter().find(|n| *n == name)?;
    let leniency = match value {
        _ if name == MAX_IMAGE_PREVIEW => IMAGE_PREVIEWS.iter().position(|v| *v == value)? as i64,
        "-1" => i64::MAX,
        _ => value.parse::<u32>().ok()?.into(),
    };
    Some(Rule { name, value: Some(value.to_owned()), leniency })
}
