//! The resource cache.

use std::time::Duration;

use cutline_core::record::{Cause, Truncation};
use cutline_fetch::CacheMode;
use cutline_testkit::Reply;
use futures_util::future::join_all;
use http::Method;

use super::*;

fn cached(url: Url) -> Request {
    with(request(url), |request| request.cache = CacheMode::Use)
}

fn script() -> Reply {
    Reply::script("a".repeat(5000))
}

#[tokio::test]
async fn concurrent_askers_share_one_fetch() {
    let origin = Origin::site([("/", script().delay(Duration::from_millis(50)))]).await;
    let fetcher = fetcher(|_| {});
    let responses = join_all((0..10).map(|_| fetcher.fetch(cached(origin.url("/"))))).await;
    assert_eq!(responses.iter().flatten().filter(|response| response.cached).count(), 9);
    assert_eq!(origin.log().len(), 1);
}

#[tokio::test]
async fn a_follower_takes_over_from_a_cancelled_leader() {
    let origin = Origin::site([("/", Reply::hang())]).await;
    let fetcher = fetcher(|_| {});
    let mut leader = Box::pin(fetcher.fetch(cached(origin.url("/"))));
    let mut follower = Box::pin(fetcher.fetch(cached(origin.url("/"))));
    tokio::select! {
        biased;
        _ = &mut leader => panic!("it hangs"),
        _ = &mut follower => panic!("it waits"),
        _ = origin.requested("/") => origin.set("/", script()),
    }
    drop(leader);
    assert_eq!(follower.await.unwrap().body.len(), 5000);
}

#[tokio::test]
async fn a_prefix_serves_only_the_limits_that_it_covers() {
    let origin = Origin::site([("/", script())]).await;
    let fetcher = fetcher(|_| {});
    for (limit, hit) in [
        (2000, false),
        (2000, true),
        (1000, true),
        (2001, false),
        (9000, false),
        (20_000, true),
        (3000, true),
    ] {
        let request = with(cached(origin.url("/")), |request| request.limit = Some(limit));
        let Response { record, body, cached, .. } = fetcher.fetch(request).await.unwrap();
        assert_eq!((cached, record.limit), (hit, limit));
        assert_eq!(body.len() as u64, (limit - record.header_bytes).min(5000));
        assert_eq!(
            (record.body_bytes, record.truncated),
            (body.len() as u64, (limit < 5000).then_some(Truncation::Length))
        );
    }
}

#[tokio::test]
async fn nothing_crosses_from_one_kind_of_request_to_another() {
    type Edit = fn(Request) -> Request;
    let cases: [(Reply, Edit, bool); 10] = [
        (script(), |request| with_header(request, "referer", "http://a.example/"), true),
        (script(), |request| with_client(request, |client| client.user_agent.push('2')), false),
        (script(), |request| with_header(request, "cookie", "a=1"), false),
        (script(), |request| with_header(request, "authorization", "Bearer a"), false),
        (script(), |request| with(request, |request| request.method = Method::POST), false),
        (script(), |request| with(request, |request| request.cache = CacheMode::Bypass), false),
        (
            script().header("vary", "Accept-Encoding, X-Theme"),
            |request| with_header(request, "x-theme", "dark"),
            false,
        ),
        (script().header("vary", "*"), |request| request, false),
        (script().header("set-cookie", "a=1"), |request| request, false),
        (script().with_status(500), |request| request, false),
    ];
    for (case, (reply, edit, hit)) in cases.into_iter().enumerate() {
        let (origin, fetcher) = (Origin::site([("/", reply)]).await, fetcher(|_| {}));
        fetcher.fetch(cached(origin.url("/"))).await.unwrap();
        assert_eq!(
            fetcher.fetch(edit(cached(origin.url("/")))).await.unwrap().cached,
            hit,
            "case {case}"
        );
    }
}

#[tokio::test]
async fn a_hit_needs_the_permission_of_robots_txt_and_the_guard() {
    let origin =
        Origin::site([("/", script()), ("/robots.txt", Reply::text("User-agent: *\nDisallow: /"))])
            .await;
    let fetcher = fetcher(|_| {});
    fetcher.fetch(cached(origin.url("/"))).await.unwrap();
    let obedient =
        with_client(cached(origin.url("/")), |client| client.robots = RobotsPolicy::Obey);
    assert_eq!(fetcher.fetch(obedient).await.unwrap_err().cause, Cause::Robots);
    let public = with(cached(origin.url("/")), |request| request.reach = Reach::public());
    assert_eq!(fetcher.fetch(public).await.unwrap_err().cause, Cause::PrivateAddress);
}

#[tokio::test]
async fn copies_leave_by_size_by_age_and_when_seen_to_change() {
    let origin = Origin::start(|_| script()).await;
    let hit = async |fetcher: &Fetcher, path| {
        fetcher.fetch(cached(origin.url(path))).await.unwrap().cached
    };
    let small = fetcher(|options| options.cache_bytes = 15_000);
    for (path, expected) in
        [("/a", false), ("/b", false), ("/a", true), ("/c", false), ("/a", true), ("/b", false)]
    {
        assert_eq!(hit(&small, path).await, expected, "{path}");
    }
    for (reply, expected) in [(script(), true), (Reply::script("new"), false)] {
        origin.set("/b", reply);
        small.fetch(request(origin.url("/b"))).await.unwrap();
        assert_eq!(hit(&small, "/b").await, expected);
    }
    let forgetful = fetcher(|options| options.cache_max_age = Duration::ZERO);
    assert_eq!([hit(&forgetful, "/a").await, hit(&forgetful, "/a").await], [false; 2]);
}

#[tokio::test]
async fn a_post_that_succeeds_drops_the_copy() {
    for (status, is_kept) in [(204, false), (405, true)] {
        let answer = move |seen: &cutline_testkit::Seen| match seen.method {
            Method::POST => Reply::status(status),
            _ => script(),
        };
        let (origin, fetcher) = (Origin::start(answer).await, fetcher(|_| {}));
        fetcher.fetch(cached(origin.url("/"))).await.unwrap();
        let post = with(request(origin.url("/")), |request| request.method = Method::POST);
        fetcher.fetch(post).await.unwrap();
        assert_eq!(fetcher.fetch(cached(origin.url("/"))).await.unwrap().cached, is_kept);
    }
}
