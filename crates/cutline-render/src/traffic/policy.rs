//! What a render never asks for.

use cutline_core::record::Cause;
use url::Url;

use super::trackers::tracker;
use crate::cdp::{Paused, ResourceType};

/// Why a request got no answer.
pub(super) struct Refusal {
    pub(super) cause: Cause,
    pub(super) reason: String,
}

impl Refusal {
    pub(super) fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into() }
    }
}

/// What a request is for. The browser's own word is too coarse for some kinds.
pub(super) fn kind_of(paused: &Paused) -> ResourceType {
    let header = |name| paused.request.header(name);
    if header("sec-purpose").is_some_and(|purpose| purpose.starts_with("prefetch")) {
        ResourceType::Prefetch
    } else if header("accept") == Some("text/event-stream") {
        ResourceType::EventSource
    } else if header("access-control-request-method").is_some() {
        ResourceType::Preflight
    } else if paused.resource_type == ResourceType::Other
        && header("accept").is_some_and(|accept| accept.starts_with("image/"))
    {
        ResourceType::Image
    } else {
        paused.resource_type
    }
}

/// Refuses a request that a render has no use for, or that could do harm.
pub(super) fn check(paused: &Paused, url: &Url, skip_trackers: bool) -> Result<(), Refusal> {
    use ResourceType::*;
    let request = &paused.request;
    let method = request.header("access-control-request-method").unwrap_or(&request.method);
    let unwanted = |what| Err(Refusal::new(Cause::ResourceKind, format!("a render {what}")));
    match kind_of(paused) {
        _ if !matches!(method, "GET" | "HEAD" | "POST" | "OPTIONS") => {
            Err(Refusal::new(Cause::UnsafeMethod, format!("a render never sends {method}")))
        }
        _ if request.header("service-worker").is_some() => unwanted("runs no service workers"),
        Image => unwanted("asks for no images"),
        Media | TextTrack => unwanted("asks for no video or audio"),
        Font => unwanted("asks for no fonts"),
        Manifest | Prefetch => unwanted("asks for nothing that is only for later"),
        EventSource => unwanted("opens no event streams"),
        Report => unwanted("sends no reports"),
        _ if !skip_trackers => Ok(()),
        Ping => Err(Refusal::new(Cause::Tracker, "a render sends no beacons")),
        _ => tracker(url).map_or(Ok(()), |entry| {
            Err(Refusal::new(Cause::Tracker, format!("{entry} is for analytics or ads")))
        }),
    }
}
