//! What a log does not say about itself.

use std::str::FromStr;

use crate::Ranges;

/// How logs are read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The unit of response times that do not carry their own.
    pub time_unit: Option<TimeUnit>,
    /// The field that holds the response time: its name, or its position from 1 among the fields
    /// that follow those of the common or combined format.
    pub time_field: Option<String>,
    /// Google's addresses. Without them nothing is verified.
    pub google: Option<Ranges>,
    /// Whether the client is the last address of `X-Forwarded-For`, as it is behind a proxy.
    pub forwarded: bool,
}

/// The unit of a response time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimeUnit {
    /// `s`, as in nginx's `$request_time` and Apache's `%T`.
    Seconds,
    /// `ms`.
    Milliseconds,
    /// `us`, as in Apache's `%D`.
    Microseconds,
    /// `ns`.
    Nanoseconds,
}

/// Some text names no [`TimeUnit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the units are s, ms, us and ns")]
#[non_exhaustive]
pub struct UnknownUnit;

impl TimeUnit {
    pub(crate) fn micros(self) -> f64 {
        match self {
            Self::Seconds => 1e6,
            Self::Milliseconds => 1e3,
            Self::Microseconds => 1.0,
            Self::Nanoseconds => 1e-3,
        }
    }
}

impl FromStr for TimeUnit {
    type Err = UnknownUnit;

    fn from_str(text: &str) -> Result<Self, UnknownUnit> {
        match text {
            "s" | "sec" | "secs" | "seconds" => Ok(Self::Seconds),
            "ms" | "msec" | "millis" | "milliseconds" => Ok(Self::Milliseconds),
            "us" | "µs" | "usec" | "micros" | "microseconds" => Ok(Self::Microseconds),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Ok(Self::Nanoseconds),
            _ => Err(UnknownUnit),
        }
    }
}
