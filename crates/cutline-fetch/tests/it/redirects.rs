//! Redirects.

use cutline_core::record::{Cause, Redirect};
use cutline_fetch::Follow;
use cutline_testkit::Reply;
use http::Method;

use super::*;

#[tokio::test]
async fn each_hop_is_recorded_and_has_a_counter_of_its_own() {
    let moved = Reply::html("m".repeat(800)).with_status(301).header("location", b"caf\xe9?q#top");
    let origin = Origin::site([("/a", moved), ("/caf%E9", Reply::html("p".repeat(800)))]).await;
    let request = with(request(origin.url("/a")), |request| request.limit = Some(1000));
    let response = fetcher(|_| {}).fetch(request).await.unwrap();
    assert_eq!(response.url, origin.url("/caf%E9?q"));
    assert_eq!(response.record.redirects, [Redirect::new(origin.url("/a"), 301, response.url)]);
    assert_eq!((response.record.body_bytes, response.record.truncated), (800, None));
}

#[tokio::test]
async fn a_hop_that_is_not_followed_is_the_response() {
    let origin =
        Origin::site([("/a", Reply::redirect(302, "/b")), ("/b", Reply::redirect(308, "/c"))])
            .await;
    let follow = Follow::If(Arc::new(|url| url.path() != "/c"));
    let request = with(request(origin.url("/a")), |request| request.follow = follow);
    let response = fetcher(|_| {}).fetch(request).await.unwrap();
    assert_eq!((response.status.as_u16(), response.location), (308, Some(origin.url("/c"))));
    assert_eq!((response.url, response.record.redirects.len()), (origin.url("/b"), 1));
}

#[tokio::test]
async fn redirects_that_lead_nowhere_say_why() {
    let origin = Origin::start(|seen| match seen.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /private"),
        "/ping" => Reply::redirect(302, "/pong"),
        "/pong" => Reply::redirect(302, "/ping"),
        "/bare" => Reply::status(301),
        "/mail" => Reply::redirect(301, "mailto:a@b.example"),
        "/side-door" => Reply::redirect(301, "/private"),
        path => Reply::redirect(301, format!("{path}x")),
    })
    .await;
    for (path, cause, hops) in [
        ("/ping", Cause::RedirectLoop, 2),
        ("/bare", Cause::BadRedirect, 0),
        ("/mail", Cause::BadRedirect, 0),
        ("/side-door", Cause::Robots, 1),
        ("/x", Cause::TooManyRedirects, 11),
    ] {
        let failure = fetcher(|_| {}).fetch(polite(origin.url(path))).await.unwrap_err();
        assert_eq!((failure.cause, failure.redirects.len(), failure.passing), (cause, hops, false));
    }
    assert!(!origin.paths().contains(&"/private".to_owned()));
}

#[tokio::test]
async fn only_307_and_308_repeat_a_post() {
    for (status, to, method, body) in [
        (303, "/form", Method::GET, ""),
        (302, "/b", Method::GET, ""),
        (307, "/b", Method::POST, "a=1"),
    ] {
        let origin = Origin::start(move |seen| match (&seen.method, seen.path.as_str()) {
            (&Method::POST, "/form") => Reply::redirect(status, to),
            _ => Reply::html(""),
        })
        .await;
        let post = with(request(origin.url("/form")), |request| {
            (request.method, request.body) = (Method::POST, "a=1".into());
        });
        let of_the_body = ["content-language", "digest", "last-modified"];
        let post = of_the_body.into_iter().fold(post, |post, name| with_header(post, name, "x"));
        fetcher(|_| {}).fetch(post).await.unwrap();
        let last = origin.log().remove(1);
        assert_eq!(of_the_body.map(|name| last.header(name).is_some()), [!body.is_empty(); 3]);
        assert_eq!((last.method, last.body), (method, body.into()));
    }
}
