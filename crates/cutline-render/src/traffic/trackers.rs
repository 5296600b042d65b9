//! Hosts that count visits or serve ads. A render that called them would skew a site's figures.

use url::Url;

/// Each entry covers its subdomains, and may name the start of a path. Tag managers are left out:
/// sites use them to add content and structured data.
const TRACKERS: &[&str] = &[
    "2o7.net",
    "adnxs.com",
    "ads-twitter.com",
    "ads.linkedin.com",
    "adservice.google.com",
    "adsrvr.org",
    "amazon-adsystem.com",
    "analytics.google.com",
    "analytics.tiktok.com",
    "analytics.twitter.com",
    "api-js.mixpanel.com",
    "api.amplitude.com",
    "api.mixpanel.com",
    "api.segment.io",
    "api2.amplitude.com",
    "bat.bing.com",
    "casalemedia.com",
    "cdn.mxpnl.com",
    "cdn.segment.com",
    "cdn.usefathom.com",
    "chartbeat.net",
    "clarity.ms",
    "cloudflareinsights.com",
    "connect.facebook.net/en_US/fbevents.js",
    "criteo.net",
    "ct.pinterest.com",
    "demdex.net",
    "doubleclick.net",
    "edge.fullstory.com",
    "google-analytics.com",
    "googleadservices.com",
    "googlesyndication.com",
    "googletagmanager.com/gtag/",
    "googletagservices.com",
    "heapanalytics.com",
    "hm.baidu.com",
    "hs-analytics.net",
    "i.posthog.com/e/",
    "ingest.sentry.io",
    "mc.yandex.ru",
    "moatads.com",
    "nr-data.net",
    "openx.net",
    "pixel.wp.com",
    "plausible.io/api/event",
    "quantserve.com",
    "rubiconproject.com",
    "sc-static.net",
    "scorecardresearch.com",
    "script.hotjar.com",
    "snap.licdn.com",
    "static.hotjar.com",
    "stats.wp.com",
    "trc.taboola.com",
    "widgets.outbrain.com",
    "www.facebook.com/tr/",
];

/// The entry that covers `url`, if one does.
pub(super) fn tracker(url: &Url) -> Option<&'static str> {
    let host = url.domain()?.trim_end_matches('.');
    TRACKERS.iter().copied().find(|entry| {
        let (domain, path) = entry.split_at(entry.find('/').unwrap_or(entry.len()));
        host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
            && url.path().starts_with(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_covers_subdomains_and_nothing_that_only_looks_like_it() {
        for (url, entry) in [
            ("https://region1.google-analytics.com./g/collect", Some("google-analytics.com")),
            ("https://www.googletagmanager.com/gtag/js?id=1", Some("googletagmanager.com/gtag/")),
            ("https://www.googletagmanager.com/gtm.js?id=1", None),
            ("https://notdoubleclick.net/", None),
            ("https://doubleclick.net.example/", None),
        ] {
            assert_eq!(tracker(&url.parse().unwrap()), entry, "{url}");
        }
    }
}
