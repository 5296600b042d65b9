//! Broken codings, framing and heads: keep what can be kept, and say what was wrong.

use std::time::Duration;

use cutline_core::record::{Cause, Truncation};
use cutline_testkit::{Ending, RawOrigin, Reply};
use flate2::{
    Compression,
    read::{DeflateEncoder, GzEncoder},
};

use super::*;

const PAGE: &[u8] =
    b"<!doctype html><title>A page</title><p>Some words, and some words again, and again.";

fn all(mut reader: impl std::io::Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzipped() -> Vec<u8> {
    all(GzEncoder::new(PAGE, Compression::default()))
}

async fn answered(head: &str, body: &[u8]) -> Result<Response, Failure> {
    let sent = [b"HTTP/1.1 200 OK\r\n", head.as_bytes(), b"\r\n\r\n", body].concat();
    let origin = RawOrigin::start(move |_| sent.clone()).await;
    get(origin.url("/")).await
}

#[tokio::test]
async fn each_flaw_in_a_coding_has_its_own_reason() {
    let good = gzipped();
    let mut wrong_sum = good.clone();
    wrong_sum[good.len() - 8] ^= 1;
    let (twice, broken) = ([PAGE, PAGE].concat(), Some(Truncation::Decode));
    for (coding, sent, body, truncated, warning) in [
        (
            "gzip",
            [&good, &b"\n<!-- 3 ms -->"[..]].concat(),
            PAGE,
            None,
            "ignored bytes after the end of the gzip data",
        ),
        (
            "gzip",
            [&good, &b"\n"[..]].concat(),
            PAGE,
            None,
            "ignored bytes after the end of the gzip data",
        ),
        ("gzip", good[..good.len() - 8].to_vec(), PAGE, broken, "the gzip data ends early"),
        ("gzip", wrong_sum, PAGE, broken, "the gzip checksum is wrong"),
        ("gzip", PAGE.to_vec(), &[], broken, "the gzip data is corrupt"),
        ("X-Gzip", good.repeat(2), &twice, None, ""),
        ("gzip", Vec::new(), &[], None, ""),
        ("deflate", all(DeflateEncoder::new(PAGE, Compression::default())), PAGE, None, ""),
        ("br", vec![0xff; 40], &[], broken, "the br data is corrupt"),
        ("zstd", good.clone(), &[], broken, "cannot undo the Content-Encoding \"zstd\""),
        ("UTF-8", PAGE.to_vec(), PAGE, None, "ignored the unknown Content-Encoding \"utf-8\""),
    ] {
        for size in [1, 1000] {
            let reply = Reply::html(&sent).header("content-encoding", coding).chunks([size]);
            let origin = Origin::site([("/", reply)]).await;
            let Response { body: kept, record, .. } = get(origin.url("/")).await.unwrap();
            assert_eq!(
                (&kept[..], record.truncated, &*record.warnings.concat()),
                (body, truncated, warning)
            );
        }
    }
}

#[tokio::test]
async fn a_coding_that_gives_nothing_is_not_read_for_ever() {
    let nothing = all(GzEncoder::new(&[][..], Compression::default())).repeat(2);
    let empty_blocks = [0, 0, 0, 0xff, 0xff].repeat(1000);
    for (coding, chunk) in [
        ("deflate", empty_blocks),
        ("gzip", [&nothing[..10], &[0, 0, 0, 0xff, 0xff].repeat(1000), &nothing[10..]].concat()),
    ] {
        let origin = Origin::site([(
            "/",
            Reply::endless("text/html", chunk).header("content-encoding", coding),
        )])
        .await;
        assert_eq!(get(origin.url("/")).await.unwrap().record.truncated, Some(Truncation::Decode));
    }
}

#[tokio::test]
async fn an_overstated_length_loses_neither_page_nor_redirect() {
    let response =
        answered("Content-Encoding: gzip\r\nContent-Length: 5000", &gzipped()).await.unwrap();
    assert_eq!((&response.body[..], response.record.truncated), (PAGE, None));
    assert!(response.record.warnings[0].starts_with("Content-Length says 5000 bytes"));

    let origin = RawOrigin::start(|head| match head.starts_with("GET /old") {
        true => "HTTP/1.1 301 Moved\r\nLocation: /new\r\nContent-Length: 500\r\n\r\nshort".into(),
        false => "HTTP/1.1 200 OK\r\n\r\nnew".into(),
    })
    .await;
    assert_eq!(get(origin.url("/old")).await.unwrap().body, "new");
}

#[tokio::test]
async fn an_unfinished_body_is_kept_and_marked() {
    for (head, body) in [
        ("Transfer-Encoding: chunked", "3\r\none\r\n3\r\ntwo\r\n"),
        ("Content-Length: 9", "onetwo"),
    ] {
        let response = answered(head, body.as_bytes()).await.unwrap();
        assert_eq!(response.body, "onetwo");
        assert_eq!(response.record.truncated, Some(Truncation::Disconnect));
    }
}

#[tokio::test]
async fn repeated_lengths_must_agree() {
    assert_eq!(answered("Content-Length: 2\r\nContent-Length: 2", b"ok").await.unwrap().body, "ok");
    let failure = answered("Content-Length: 2\r\nContent-Length: 3", b"ok").await.unwrap_err();
    assert_eq!(failure.cause, Cause::Protocol);
    assert_eq!(failure.message, r#"the Content-Length headers differ: "2" and "3""#);
}

#[tokio::test]
async fn a_bad_header_line_is_skipped_and_still_counted() {
    let head = "Content-Security-Policy: a;\r\nscript-src 'self'\r\n“X-Frame”: no\r\nX-Robots-Tag: noindex";
    let Response { headers, record, .. } = answered(head, b"ok").await.unwrap();
    assert_eq!(headers.keys().collect::<Vec<_>>(), ["content-security-policy", "x-robots-tag"]);
    assert_eq!(record.header_bytes as usize, "HTTP/1.1 200 OK\r\n\r\n\r\n".len() + head.len());
    assert!(
        matches!(&record.warnings[..], [a, b] if a.contains("script-src") && b.contains("X-Frame"))
    );
}

#[tokio::test]
async fn what_is_not_http_is_named() {
    for (sent, cause, passing) in [
        ("SSH-2.0-OpenSSH\x1b[2J\r\n", Cause::Protocol, false),
        ("", Cause::Disconnect, true),
        ("HTTP/1.1 200 OK\r\nContent-Ty", Cause::Disconnect, true),
    ] {
        let origin = RawOrigin::start(move |_| sent.into()).await;
        let failure = get(origin.url("/")).await.unwrap_err();
        assert_eq!((failure.cause, failure.passing), (cause, passing), "{failure}");
        assert!(!failure.message.contains(char::is_control));
    }
}

#[tokio::test]
async fn a_drip_meets_the_deadline_and_frees_its_slot() {
    let drip = Reply::endless("text/plain", "a").drip(Duration::from_millis(20));
    let origin =
        Origin::site([("/drip", drip.clone()), ("/robots.txt", drip), ("/hang", Reply::hang())])
            .await;
    let fetcher = fetcher(|options| {
        options.timeout = Duration::from_secs(2);
        options.max_connections = Some(1);
    });
    let response = fetcher.fetch(request(origin.url("/drip"))).await.unwrap();
    assert_eq!(response.record.truncated, Some(Truncation::Time));
    assert_eq!(origin.ended("/drip").await.ending, Some(Ending::ClosedByClient));
    assert_eq!(
        fetcher.fetch(polite(origin.url("/"))).await.unwrap_err().cause,
        Cause::RobotsUnreachable
    );
    assert_eq!(
        fetcher.fetch(request(origin.url("/hang"))).await.unwrap_err().cause,
        Cause::Timeout
    );
}

#[tokio::test]
async fn a_transfer_coding_is_undone_and_overrides_the_length() {
    let coded = gzipped();
    let chunks = [format!("{:x}\r\n", coded.len()).as_bytes(), &coded, b"\r\n0\r\n\r\n"].concat();
    let head = "Content-Length: 5\r\nTransfer-Encoding: gzip, chunked";
    let Response { body, record, .. } = answered(head, &chunks).await.unwrap();
    assert_eq!((&*body, record.truncated, record.content_length), (PAGE, None, None));
}

#[tokio::test]
async fn an_entity_tag_may_go_beyond_ascii() {
    let response = answered("ETag: \"thé\"", PAGE).await.unwrap();
    assert_eq!(response.record.etag.unwrap(), "\"thé\"");
}

#[tokio::test]
async fn a_range_is_asked_for_with_no_coding() {
    let origin = Origin::start(|seen| Reply::text(seen.header("accept-encoding").unwrap())).await;
    let part = with_header(request(origin.url("/")), "range", "bytes=5-9");
    assert_eq!(fetcher(|_| {}).fetch(part).await.unwrap().body, "identity");
}
