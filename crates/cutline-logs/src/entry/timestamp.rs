//! When a request came.

use jiff::{Timestamp, civil::DateTime, fmt::strtime, tz::Offset};

use crate::report::Fault;

/// From 1973 to 5138. A count in a finer unit is too large to be taken for one of these.
const EPOCH_SECONDS: std::ops::Range<f64> = 1e8..1e11;

#[derive(Clone, Copy)]
pub(crate) struct Moment {
    /// Seconds since 1970.
    pub(crate) second: i64,
    /// If not, it was taken as UTC.
    pub(crate) has_zone: bool,
}

impl Moment {
    /// Reads the common log format's time, ISO 8601, or a count since 1970.
    pub(super) fn parse(text: &str) -> Result<Self, Fault> {
        let (zoned, civil) = if text.contains('/') {
            let zoned = strtime::parse("%d/%b/%Y:%H:%M:%S%.f %z", text);
            let zoned = zoned.and_then(|time| time.to_timestamp()).ok();
            let civil = || DateTime::strptime("%d/%b/%Y:%H:%M:%S%.f", text).ok();
            (zoned, zoned.is_none().then(civil).flatten())
        } else {
            let zoned = text.parse().ok().or_else(|| since_epoch(text));
            (zoned, (zoned.is_none() && text.contains(':')).then(|| text.parse().ok()).flatten())
        };
        let time = zoned.or_else(|| Offset::UTC.to_timestamp(civil?).ok());
        let second = time.map(Timestamp::as_second).filter(|&second| second >= 0);
        Ok(Self { second: second.ok_or(Fault::Time)?, has_zone: zoned.is_some() })
    }
}

fn since_epoch(text: &str) -> Option<Timestamp> {
    let count: f64 = text.parse().ok()?;
    let seconds = [1.0, 1e3, 1e6, 1e9].map(|per_second| count / per_second);
    Timestamp::from_second(seconds.into_iter().find(|s| EPOCH_SECONDS.contains(s))? as i64).ok()
}
