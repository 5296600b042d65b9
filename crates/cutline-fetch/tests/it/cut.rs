//! The byte-exact cut.

use cutline_core::{ByteSize, record::Truncation};
use cutline_testkit::{Ending, Protocols, RawOrigin, Reply, seeded};
use proptest::{collection::vec, prelude::*, test_runner::TestRunner};

use super::*;

const CODINGS: [fn(Reply) -> Reply; 4] =
    [|reply| reply, Reply::gzip, Reply::deflate, Reply::brotli];

fn limited(url: Url, limit: u64) -> Request {
    with(request(url), |request| request.limit = Some(limit))
}

fn page(len: usize) -> Vec<u8> {
    (0_usize..).flat_map(|n| format!("<p>{}", n * n % 9973).into_bytes()).take(len).collect()
}

async fn origins() -> Vec<(Origin, Fetcher)> {
    let mut origins = Vec::new();
    for protocols in [Protocols::Http1, Protocols::Http2] {
        let origin = Origin::builder().tls(protocols).start(|_| Reply::status(404)).await;
        let fetcher = trusting(&origin, |_| {});
        origins.push((origin, fetcher));
    }
    origins
}

#[test]
fn head_and_body_add_up_to_the_limit() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let origins = runtime.block_on(origins());
    let len = prop_oneof![0..40_usize, 0..3000_usize, 30_000..80_000_usize];
    // How far the limit is from the whole response's size.
    let slack = prop_oneof![-1..=1_i64, -200..200_i64, -80_000..0_i64];
    let chunks = vec(prop_oneof![1..4_usize, 1..20_000_usize], 0..4);
    let cases = (0..2_usize, 0..4_usize, any::<bool>(), len, slack, chunks);

    let outcome = TestRunner::new(seeded(200)).run(
        &cases,
        |(origin, coding, typed, len, slack, mut chunks)| {
            let ((origin, fetcher), body) = (&origins[origin], page(len));
            let mut reply =
                CODINGS[coding](if typed { Reply::html(&body) } else { Reply::untyped(&body) });
            if !chunks.is_empty() {
                chunks.push(500);
                reply = reply.chunks(chunks);
            }
            origin.set("/", reply);
            let fetch =
                |limit| runtime.block_on(fetcher.fetch(limited(origin.url("/"), limit))).unwrap();
            let whole = fetch(1 << 20);
            prop_assert_eq!(&whole.body, &body);
            let size = (whole.head.len() + len) as u64;
            let limit = size.saturating_add_signed(slack).max(1);

            let Response { record, head, body: kept, .. } = fetch(limit);
            prop_assert_eq!(record.truncated, (size > limit).then_some(Truncation::Length));
            prop_assert_eq!(record.header_bytes + record.body_bytes, size.min(limit));
            prop_assert_eq!(
                (record.header_bytes, record.body_bytes),
                (head.len() as u64, kept.len() as u64)
            );
            prop_assert!(body.starts_with(&kept));
            Ok(())
        },
    );
    outcome.unwrap();
}

#[tokio::test]
async fn endless_bodies_and_bombs_end_at_the_limit_and_the_server_sees_it() {
    for (origin, fetcher) in origins().await {
        origin.set("/radio", Reply::endless("audio/mpeg", [7; 16_384]));
        origin.set("/bomb", Reply::endless("text/html", vec![0; 1 << 20]).gzip());
        for path in ["/radio", "/bomb"] {
            let record = fetcher.fetch(request(origin.url(path))).await.unwrap().record;
            assert_eq!(record.header_bytes + record.body_bytes, 2 << 20);
            assert_eq!(record.truncated, Some(Truncation::Length));
            assert_eq!(origin.ended(path).await.ending, Some(Ending::ClosedByClient));
        }
    }
}

#[tokio::test]
async fn the_head_counts_as_http_1_1_writes_it() {
    let sent = "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 Fine\nX-A:1\nX-B :   2  \r\n\nbody";
    let origin = RawOrigin::start(|_| sent.into()).await;
    let response = get(origin.url("/")).await.unwrap();
    assert_eq!(response.head, "HTTP/1.1 200 Fine\r\nX-A: 1\r\nX-B: 2\r\n\r\n");
    assert_eq!((response.record.header_bytes, &response.body[..]), (37, &b"body"[..]));
}

#[tokio::test]
async fn a_head_can_pass_the_limit_alone() {
    for (padding, limit) in [(5000, 1000), (5 << 20, 2 << 20)] {
        let head = format!(
            "HTTP/1.1 200 OK\r\nX-Kept: 1\r\nX-Pad: {}\r\nX-Lost: 1\r\n\r\nbody",
            "a".repeat(padding)
        );
        let origin = RawOrigin::start(move |_| head.clone().into()).await;
        let Response { record, headers, .. } =
            fetcher(|_| {}).fetch(limited(origin.url("/"), limit)).await.unwrap();
        assert_eq!((record.header_bytes, record.body_bytes), (limit, 0));
        assert_eq!(record.truncated, Some(Truncation::Length));
        assert_eq!(headers.keys().collect::<Vec<_>>(), ["x-kept"]);
    }
}

#[tokio::test]
async fn the_limit_follows_the_type_or_else_the_first_bytes() {
    let pdf = [&b"%PDF-1.7\n"[..], &page(9000)].concat();
    for (reply, media_type, limit) in [
        (Reply::new("Application/PDF; x=y", page(9000)), "application/pdf", 5000),
        (Reply::untyped(&pdf).chunks([1, 2, 700]), "application/pdf", 5000),
        (Reply::new("application/octet-stream", &pdf).gzip(), "application/pdf", 5000),
        (Reply::html(&pdf), "text/html", 300),
        (Reply::untyped(page(9000)), "text/html", 300),
        (Reply::new("application/octet-stream", [1; 9000]), "application/octet-stream", 300),
    ] {
        let origin = Origin::site([("/", reply)]).await;
        let request = with_client(request(origin.url("/")), |client| {
            client.limit = Some(ByteSize(300));
            client.limits.insert("application/pdf".to_owned(), ByteSize(5000));
        });
        let record = fetcher(|_| {}).fetch(request).await.unwrap().record;
        assert_eq!((record.content_type.as_deref(), record.limit), (Some(media_type), limit));
        assert_eq!(record.header_bytes + record.body_bytes, limit);
    }
}

#[tokio::test]
async fn the_request_head_counts_if_the_client_says_so() {
    let origin =
        RawOrigin::start(|_| [&b"HTTP/1.1 200 OK\r\n\r\n"[..], &page(2000)].concat()).await;
    let request =
        with_client(limited(origin.url("/a?b"), 1000), |client| client.count_request_head = true);
    let response = fetcher(|_| {}).fetch(request).await.unwrap();
    let sent = &origin.heads()[0];
    assert_eq!(response.request_head, sent);
    assert_eq!(response.record.header_bytes, sent.len() as u64 + 19);
    assert_eq!(response.record.header_bytes + response.record.body_bytes, 1000);
}
