//! Fetching and keeping robots.txt.

use std::time::Duration;

use cutline_core::{record::Cause, robots::RobotsCopy};
use cutline_testkit::Reply;
use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};

use super::*;

const RULES: &str = "User-agent: *\nDisallow: /private\n";

async fn site(robots: Reply) -> Origin {
    let origin = Origin::start(|_| Reply::html("")).await;
    origin.set("/robots.txt", robots);
    origin
}

async fn cause(fetcher: &Fetcher, request: Request) -> Option<Cause> {
    fetcher.fetch(request).await.err().map(|failure| failure.cause)
}

#[tokio::test]
async fn one_fetch_serves_all_who_ask_with_one_user_agent() {
    let origin = site(Reply::text(RULES).delay(Duration::from_millis(50))).await;
    let fetcher = fetcher(|_| {});
    let ask = |n: usize| {
        with_client(polite(origin.url("/private")), |client| {
            client.user_agent = format!("Bot/{}", n % 2);
        })
    };
    for result in join_all((0..10).map(|n| fetcher.fetch(ask(n)))).await {
        assert_eq!(
            result.unwrap_err().message,
            "forbidden by robots.txt, line 2: Disallow: /private"
        );
    }
    assert_eq!(origin.paths(), ["/robots.txt"; 2]);
}

#[tokio::test]
async fn the_status_decides_between_everything_and_nothing() {
    let unreachable = Some(Cause::RobotsUnreachable);
    for (status, expected) in [
        (404, None),
        (401, None),
        (403, None),
        (429, unreachable),
        (500, unreachable),
        (503, unreachable),
    ] {
        let origin = site(Reply::html(RULES).with_status(status)).await;
        assert_eq!(
            cause(&fetcher(|_| {}), polite(origin.url("/private"))).await,
            expected,
            "{status}"
        );
        assert_eq!(origin.paths().len(), if expected.is_some() { 1 } else { 2 });
    }
}

#[tokio::test]
async fn a_failing_file_is_asked_for_again_when_the_server_says() {
    let origin = site(Reply::status(503).header("retry-after", "1")).await;
    let fetcher = fetcher(|_| {});
    let failure = fetcher.fetch(polite(origin.url("/"))).await.unwrap_err();
    assert!(failure.passing);
    origin.set("/robots.txt", Reply::text(RULES));
    tokio::time::sleep(failure.retry_in.unwrap_or_default() + Duration::from_millis(10)).await;
    assert_eq!(cause(&fetcher, polite(origin.url("/"))).await, None);
    assert!(
        matches!(&fetcher.take_robots_copies()[..], [copy] if copy.body == RULES.as_bytes() && copy.failing_since.is_none())
    );
}

#[tokio::test]
async fn redirects_are_followed_and_a_circle_counts_as_no_file() {
    let origin = site(Reply::redirect(301, "/1")).await;
    for hop in 1..6 {
        origin.set(&format!("/{hop}"), Reply::redirect(302, format!("/{}", hop + 1)));
    }
    let request = with_client(polite(origin.url("/private")), |client| client.max_redirects = 0);
    origin.set("/6", Reply::text(RULES));
    assert_eq!(cause(&fetcher(|_| {}), request.clone()).await, Some(Cause::Robots));
    origin.set("/6", Reply::redirect(302, "/1"));
    assert_eq!(cause(&fetcher(|_| {}), request).await, None);
}

#[tokio::test]
async fn the_first_500_kib_are_read_whatever_the_clients_limit() {
    let last = "\nDisallow: /last\n";
    let file = format!(
        "{RULES}{}{last}Disallow: /beyond\n",
        "#".repeat(512_000 - RULES.len() - last.len())
    );
    let origin = site(Reply::text(file).gzip()).await;
    let fetcher = fetcher(|_| {});
    for (path, expected) in [("/last", Some(Cause::Robots)), ("/beyond", None)] {
        let request = with_client(polite(origin.url(path)), |client| {
            client.limit = Some(cutline_core::ByteSize(500));
        });
        assert_eq!(cause(&fetcher, request).await, expected);
    }
}

#[tokio::test]
async fn an_outage_is_bridged_by_the_last_good_copy_or_by_googles_rule() {
    let origin = site(Reply::status(500)).await;
    let ago = |hours| Timestamp::now() - SignedDuration::from_hours(hours);
    let (forbidden, unreachable) = (Some(Cause::Robots), Some(Cause::RobotsUnreachable));
    for (copy_age, outage, outage_hours, expected) in [
        (Some(29 * 24), 100, None, forbidden),
        (Some(29 * 24), 100, Some(12), forbidden),
        (Some(31 * 24), 100, None, unreachable),
        (None, 11, Some(12), unreachable),
        (None, 13, Some(12), None),
    ] {
        let request = with_client(polite(origin.url("/private")), |client| {
            client.robots_outage_hours = outage_hours;
        });
        let mut copy =
            RobotsCopy::new(request.url.origin().ascii_serialization(), &request.client.user_agent);
        (copy.body, copy.fetched_at, copy.failing_since) =
            (RULES.into(), copy_age.map(ago), Some(ago(outage)));
        let fetcher = fetcher(|_| {});
        fetcher.restore_robots(copy.clone());
        assert_eq!(cause(&fetcher, request).await, expected, "{copy_age:?} {outage}");
        assert_eq!(fetcher.take_robots_copies(), [copy]);
    }
}

#[tokio::test]
async fn the_file_itself_is_always_allowed() {
    let origin =
        site(Reply::text("User-agent: *\nDisallow: /\nSitemap: http://a.example/map")).await;
    let (fetcher, request) = (fetcher(|_| {}), polite(origin.url("/robots.txt")));
    let rules = fetcher.robots(&request.url, &request.client, &request.reach).await.unwrap();
    assert_eq!(rules.sitemaps(), ["http://a.example/map"]);
    assert_eq!(cause(&fetcher, request).await, None);
}
