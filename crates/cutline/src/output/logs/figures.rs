//! Names, times and shares as they are shown.

use std::fmt::Display;

use cutline_logs::report::{Crawler, Identity};
use jiff::Timestamp;

pub(super) fn name(crawler: &Crawler) -> String {
    let mark = match crawler.identity {
        Identity::Verified => " ✓",
        Identity::Outside => " ✗",
        _ => "",
    };
    format!("{}{mark}", crawler.name)
}

pub(super) fn minute(time: Timestamp) -> impl Display {
    time.strftime("%Y-%m-%d %H:%M")
}

/// Rounding never makes some look like none or all.
pub(super) fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        percent if percent > 99.0 && percent < 100.0 => "99%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

pub(super) fn millis(millis: f64) -> String {
    match millis {
        ..1.0 => "<1 ms".to_owned(),
        ..999.5 => format!("{millis:.0} ms"),
        _ => format!("{:.1} s", millis / 1e3),
    }
}

/// "hour" or "6 hours".
pub(super) fn period(seconds: i64) -> String {
    let units = [(86_400, "day"), (3600, "hour")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds % length == 0).unwrap_or((60, "minute"));
    if seconds == length { unit.to_owned() } else { format!("{} {unit}s", seconds / length) }
}
