//! Servers that struggle.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use cutline_crawl::core::record::{Cause, State};
use cutline_testkit::{Origin, Reply};

use crate::harness::{Bench, asked, page, until};

/// A home page and the 99 pages that it links to.
fn hundred_pages(path: &str) -> Reply {
    let links: Vec<_> = (1..100).map(|n| format!("/{n}")).collect();
    match path {
        "/" => page("Home", &links.iter().map(String::as_str).collect::<Vec<_>>()),
        path if links.iter().any(|link| link == path) => page(path, &[]),
        _ => Reply::status(404),
    }
}

/// Crawls through five seconds of `refusal` from the first request for `from`, and counts the refused.
async fn through(refusal: Reply, from: &'static str) -> usize {
    let began = OnceLock::new();
    let origin = Origin::start(move |seen| {
        let began =
            if seen.path == from { Some(began.get_or_init(|| seen.at)) } else { began.get() };
        match began.filter(|began| seen.at < **began + Duration::from_secs(5)) {
            Some(_) => refusal.clone(),
            None => hundred_pages(&seen.path),
        }
    })
    .await;
    let summary = Bench::new().crawl([origin.url("/")]).await;
    assert_eq!(summary.tally.count(State::Indexed), 100, "from {from}: {summary:?}");
    let refused = origin.exchanges().iter().filter(|asked| asked.status >= Some(429)).count();
    println!("from {from}: {refused} refused");
    refused
}

#[tokio::test]
async fn five_seconds_of_refusals_lose_no_page_and_few_requests() {
    let cases = [429, 503]
        .into_iter()
        .flat_map(|status| ["/robots.txt", "/", "/1", "/30", "/80"].map(|from| (status, from)));
    let crawls =
        cases.map(|(status, from)| through(Reply::status(status).header("retry-after", "2"), from));
    let refused = futures_util::future::join_all(crawls).await;
    assert!(refused.iter().all(|refused| (1..=12).contains(refused)), "{refused:?}");
}

#[tokio::test]
async fn an_outage_without_retry_after_loses_no_page() {
    futures_util::future::join_all(
        [429, 500, 502].map(|status| through(Reply::status(status), "/30")),
    )
    .await;
}

#[tokio::test]
async fn a_broken_page_fails_alone_and_is_tried_on_the_next_run() {
    let origin = Origin::site([
        ("/", page("Home", &["/broken", "/fine"])),
        ("/broken", Reply::status(500)),
        ("/fine", page("Fine", &[])),
    ])
    .await;
    let bench = Bench::of(&origin).await;
    assert_eq!(bench.outcomes(), ["/ indexed", "/broken server-error", "/fine indexed"]);
    assert_eq!((asked(&origin, "/broken"), bench.page("/broken").fetch.unwrap().status), (4, 500));
    origin.set("/broken", page("Mended", &[]));
    assert_eq!(bench.crawl([origin.url("/")]).await.run.fetched, 1);
}

#[tokio::test]
async fn a_host_that_stays_down_is_given_up_until_the_next_run() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = Arc::clone(&is_down);
    let origin = Origin::start(move |seen| match &*seen.path {
        "/" | "/robots.txt" => hundred_pages(&seen.path),
        _ if down.load(Relaxed) => Reply::status(503),
        path => hundred_pages(path),
    })
    .await;
    let mut bench = Bench::new();
    bench.options.give_up_after = Duration::from_secs(2);
    let tally = bench.crawl([origin.url("/")]).await.tally;
    assert_eq!([tally.count(State::Failed), tally.count(State::Queued)], [99, 0]);
    assert!(origin.log().len() < 30, "{:?}", origin.paths());

    is_down.store(false, Relaxed);
    bench.options.give_up_after = Duration::from_secs(120);
    assert_eq!(bench.crawl([origin.url("/")]).await.tally.count(State::Indexed), 100);
}

#[tokio::test]
async fn a_long_retry_after_is_remembered_by_the_next_run() {
    let origin = Origin::site([("/", Reply::status(429).header("retry-after", "1800"))]).await;
    let bench = Bench::of(&origin).await;
    bench.crawl([origin.url("/")]).await;
    assert_eq!(origin.paths(), ["/robots.txt", "/"]);
    assert_eq!(bench.page("/").state, State::Failed);
}

#[tokio::test]
async fn an_unreadable_robots_txt_stops_the_host_unless_a_good_copy_is_stored() {
    let origin =
        Origin::site([("/robots.txt", Reply::status(503)), ("/", page("Home", &["/private"]))])
            .await;
    let mut bench = Bench::new();
    bench.options.give_up_after = Duration::from_secs(1);
    bench.crawl([origin.url("/")]).await;
    assert_eq!((bench.page("/").cause, asked(&origin, "/")), (Some(Cause::RobotsUnreachable), 0));

    bench.options = Default::default();
    bench.options.refresh = true;
    for robots in [Reply::text("User-agent: *\nDisallow: /private"), Reply::status(500)] {
        origin.set("/robots.txt", robots);
        assert_eq!(bench.crawl([origin.url("/")]).await.run.fetched, 1);
        assert_eq!(bench.outcomes(), ["/ indexed", "/private robots"]);
    }
}

#[tokio::test]
async fn a_stalled_host_holds_up_no_other() {
    let stalled =
        Origin::start(|seen| if seen.path.len() > 3 { Reply::status(404) } else { Reply::hang() })
            .await;
    let healthy = Origin::start(|seen| hundred_pages(&seen.path)).await;
    let mut other_name = healthy.url("/");
    other_name.set_host(Some("healthy.localhost")).unwrap();
    let mut bench = Bench::new();
    bench.platform.fetch.timeout = Duration::from_secs(600);
    let (_, crawl) =
        bench.prepare((0..100).map(|n| stalled.url(&format!("/{n}"))).chain([other_name]));
    let handle = crawl.handle();
    let watch = async {
        until(|| handle.progress().fetched == 100).await;
        handle.stop();
    };
    let tally = tokio::join!(crawl.run(bench.dir.path()), watch).0.unwrap().tally;
    assert_eq!([tally.count(State::Indexed), tally.count(State::Queued)], [100, 100]);
}
