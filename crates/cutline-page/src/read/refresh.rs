//! The HTML standard's "shared declarative refresh steps".

/// The delay in `5; url=next.html`, and the reference if there is one. `None` if it is not valid.
pub(super) fn parse(content: &str) -> Option<(u64, Option<&str>)> {
    let content = content.trim_ascii_start();
    let rest = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &content[..content.len() - rest.len()];
    let seconds = match number.split('.').next() {
        _ if number.is_empty() => return None,
        Some("") | None => 0,
        Some(digits) => digits.parse().unwrap_or(u64::MAX),
    };
    if rest.starts_with(|c: char| c != ';' && c != ',' && !c.is_ascii_whitespace()) {
        return None;
    }
    let rest = rest.trim_ascii_start();
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest).trim_ascii_start();
    let labelled =
        rest.split_once('=').filter(|(key, _)| key.trim_ascii().eq_ignore_ascii_case("url"));
    let rest = labelled.map_or(rest, |(_, value)| value.trim_ascii_start());
    let reference = match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => rest[1..].split(quote).next(),
        Some(_) => Some(rest),
        None => None,
    };
    Some((seconds, reference))
}
