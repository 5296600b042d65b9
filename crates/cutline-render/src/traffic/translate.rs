//! Between the browser's messages and the fetcher's.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cutline_core::{ByteSize, Client};
use cutline_fetch::Response;
use cutline_page::Source;
use http::header::{CONTENT_TYPE, LOCATION, SET_COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::json;

use crate::cdp::{Asked, Paused, ResourceType, Session};

/// The browser stops listening at a message of 100 MiB, and a body goes in one, as Base64.
const MAX_BODY_BYTES: u64 = 64 << 20;

/// Request headers that are the fetcher's to write.
const FETCHERS_OWN: &[&str] =
    &["accept-encoding", "connection", "content-length", "host", "user-agent"];

/// Response headers that the browser does not get: those about a transfer that is over, and those
/// that would make a download of a page or move it to another process.
const WITHHELD: &[&str] = &[
    "content-disposition",
    "content-encoding",
    "content-length",
    "cross-origin-opener-policy",
    "document-isolation-policy",
    "transfer-encoding",
];

pub(super) fn request_headers(asked: &Asked) -> HeaderMap {
    asked
        .headers()
        .filter_map(|(name, value)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
        })
        // Client hints would name the browser, not the client.
        .filter(|(name, _)| !name.as_str().starts_with("sec-ch-ua"))
        .filter(|(name, _)| !FETCHERS_OWN.contains(&name.as_str()))
        .collect()
}

/// The body of a request, unless the browser left some of it out.
pub(super) fn request_body(asked: &Asked) -> Option<Vec<u8>> {
    let Some(parts) = &asked.post_data_entries else {
        return (!asked.has_post_data).then(Vec::new);
    };
    let mut body = Vec::new();
    for part in parts {
        BASE64_STANDARD.decode_vec(part.bytes.as_ref()?, &mut body).ok()?;
    }
    Some(body)
}

/// Why the browser cannot be given a response, if it cannot.
pub(crate) fn too_large(response: &Response) -> Option<String> {
    let most = ByteSize(MAX_BODY_BYTES);
    (response.body.len() as u64 > MAX_BODY_BYTES)
        .then(|| format!("the browser takes no response of more than {most}"))
}

pub(super) fn source<'a>(response: &'a Response, client: &'a Client) -> Source<'a> {
    let Response { url, body, headers, record, .. } = response;
    Source::new(url, body, record.content_type.as_deref(), headers, &client.robots_tokens)
}

/// Hands a response to the browser, cut as it is.
pub(super) fn fulfil(browser: &Session, paused: &Paused, response: &Response, client: &Client) {
    let mut headers = response.headers.clone();
    for name in WITHHELD {
        headers.remove(*name);
    }
    if response.cached {
        headers.remove(SET_COOKIE);
    }
    if let Some(location) = location(response) {
        headers.insert(LOCATION, location);
    }
    // The browser must read a page as the raw form was read, not by guesses of its own.
    if paused.resource_type == ResourceType::Document
        && let media_type @ ("text/html" | "text/plain") =
            response.record.content_type.as_deref().unwrap_or("text/html")
        && let encoding = cutline_page::encoding_of(&source(response, client)).name()
        && let Ok(content_type) = format!("{media_type}; charset={encoding}").try_into()
    {
        headers.insert(CONTENT_TYPE, content_type);
    }
    let lines = headers
        .iter()
        .map(|(name, value)| [name.as_str().as_bytes(), b": ", value.as_bytes()].concat());
    let mut answer = json!({
        "requestId": paused.request_id,
        "responseCode": response.status.as_u16(),
        "responsePhrase": response.status.canonical_reason().unwrap_or("Unknown"),
        "binaryResponseHeaders": BASE64_STANDARD.encode(lines.collect::<Vec<_>>().join(&0)),
    });
    answer["body"] = BASE64_STANDARD.encode(&response.body).into();
    browser.send("Fetch.fulfillRequest", answer);
}

/// Where a redirect leads, with the fragment that the normal form drops. Without it the browser
/// would carry the request's own fragment over (RFC 9110, section 10.2.2).
fn location(response: &Response) -> Option<HeaderValue> {
    let mut url = response.location.clone()?;
    if let Some(sent) = response.headers.get(LOCATION) {
        let sent = String::from_utf8_lossy(sent.as_bytes());
        url.set_fragment(sent.split_once('#').map(|(_, fragment)| fragment));
    }
    HeaderValue::from_str(url.as_str()).ok()
}

/// Tells the browser that a request gets no answer.
pub(super) fn refuse(browser: &Session, paused: &Paused) {
    // An aborted navigation leaves its frame as it is; any other fault shows an error page.
    let is_navigation = paused.resource_type == ResourceType::Document;
    let reason = if is_navigation { "Aborted" } else { "BlockedByClient" };
    browser.send(
        "Fetch.failRequest",
        json!({ "requestId": paused.request_id, "errorReason": reason }),
    );
}
