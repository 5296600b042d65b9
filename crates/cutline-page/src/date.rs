//! Dates as pages, sitemaps and feeds write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::Offset;

/// Reads ISO 8601 (from a bare year up), RFC 822 or RFC 850. A missing zone is UTC.
pub(crate) fn parse(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    iso_8601(text).or_else(|| rfc_822(text))
}

fn iso_8601(text: &str) -> Option<Timestamp> {
    let civil = |text: &str| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    match text.len() {
        4 => civil(&format!("{text}-01-01")),
        7 => civil(&format!("{text}-01")),
        _ => text.parse().ok().or_else(|| civil(text)),
    }
}

fn rfc_822(text: &str) -> Option<Timestamp> {
    let after_weekday = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == ',');
    let mut words = after_weekday.split_ascii_whitespace();
    let first = words.next()?;
    let mut fields = first.split('-').chain(words);
    let (day, month, year) = (fields.next()?, fields.next()?.get(..3)?, fields.next()?);
    let time = fields.next().unwrap_or("00:00");
    let zone = fields.next().filter(|zone| !zone.eq_ignore_ascii_case("UTC")).unwrap_or("GMT");
    DateTimeParser::new().parse_timestamp(format!("{day} {month} {year} {time} {zone}")).ok()
}
