//! Sitemaps, media and traps.

use cutline_crawl::{
    core::record::{Cause, Role, State},
    store::Detail,
};
use cutline_testkit::{Origin, Reply, Seen};

use crate::harness::{Bench, asked, client, page};

fn xml(seen: &Seen, root: &str, entry: &str, paths: &[&str]) -> String {
    let host = seen.header("host").unwrap();
    let entries: String = paths
        .iter()
        .map(|path| format!("<{entry}><loc>http://{host}{path}</loc></{entry}>"))
        .collect();
    format!(
        "<?xml version='1.0'?><{root} xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{entries}</{root}>"
    )
}

#[tokio::test]
async fn sitemaps_are_read_once_each_by_their_content() {
    let origin = Origin::start(|seen| match &*seen.path {
        "/robots.txt" => {
            Reply::text(format!("Sitemap: http://{}/index.xml", seen.header("host").unwrap()))
        }
        "/index.xml" => Reply::new(
            "text/xml",
            xml(
                seen,
                "sitemapindex",
                "sitemap",
                &["/index.xml", "/back.xml", "/map.php", "/list", "/fake.xml"],
            ),
        ),
        "/back.xml" => Reply::redirect(301, "/index.xml"),
        "/map.php" => Reply::html(format!("\n\n{}", xml(seen, "urlset", "url", &["/orphan"]))),
        "/list" => Reply::text(format!("http://{}/listed\n", seen.header("host").unwrap())),
        "/fake.xml" => Reply::html("<!doctype html><html><p>Not a sitemap"),
        path @ ("/" | "/orphan" | "/listed") => page(path, &[]),
        _ => Reply::status(404),
    })
    .await;
    let bench = Bench::of(&origin).await;
    assert_eq!(
        bench.outcomes(),
        [
            "/ indexed",
            "/back.xml redirect",
            "/fake.xml unreadable",
            "/index.xml fetched",
            "/list fetched",
            "/listed indexed",
            "/map.php fetched",
            "/orphan indexed",
        ]
    );
    let index = bench.page("/index.xml");
    assert_eq!(
        (asked(&origin, "/index.xml"), index.referrer),
        (1, Some(origin.url("/robots.txt").into()))
    );
    assert!(index.raw.unwrap().warnings[0].contains("loop"));
    assert_eq!(bench.page("/map.php").raw.unwrap().warnings.len(), 1);
    assert_eq!(bench.page("/orphan").referrer, Some(origin.url("/map.php").into()));
}

#[tokio::test]
async fn a_sitemap_as_a_target_is_not_held_to_the_limit_for_pages() {
    let origin = Origin::start(|seen| match &*seen.path {
        "/map" => Reply::new(
            "text/xml",
            xml(seen, "urlset", "url", &[vec!["/a"; 100], vec!["/last"]].concat()),
        ),
        path => page(path, &[]),
    })
    .await;
    let mut bench = Bench::new();
    std::sync::Arc::make_mut(&mut bench.options.clients[0]).limit = "1KB".parse().ok();
    bench.crawl([origin.url("/map")]).await;
    assert_eq!(bench.outcomes(), ["/a indexed", "/last indexed", "/map fetched"]);
    assert_eq!(bench.page("/map").role, Role::Sitemap);
}

#[tokio::test]
async fn media_clients_fetch_what_pages_refer_to_under_their_own_limits() {
    let big = |media_type| Reply::new(media_type, vec![0; 200 << 10]);
    let cdn = Origin::site([("/photo.png", big("image/png"))]).await;
    let html = format!(
        "<link rel=icon href=/icon.png><p>Home<img src={}><video src=/film.mp4></video>",
        cdn.url("/photo.png")
    );
    let origin = Origin::site([
        ("/", Reply::html(html)),
        ("/icon.png", big("image/png")),
        ("/film.mp4", big("video/mp4")),
    ])
    .await;
    let mut bench = Bench::new();
    bench.options.clients =
        ["cutline", "favicon", "googlebot-image", "googlebot-video"].map(client).into();
    bench.crawl([origin.url("/")]).await;
    let media = bench.pages().into_iter().filter(|page| page.role == Role::Media);
    let media: Vec<_> = media
        .map(|page| {
            format!("{} {} {}", page.client, crate::harness::path_of(&page.url), page.is_cut())
        })
        .collect();
    assert_eq!(
        media,
        [
            "favicon /icon.png true",
            "googlebot-image /photo.png false",
            "googlebot-video /film.mp4 false"
        ]
    );
}

#[tokio::test]
async fn a_growing_path_is_stopped_and_its_source_named() {
    let origin = Origin::start(|seen| page(&seen.path, &["x/y/"])).await;
    let trap = Bench::of(&origin).await.page("/x/y/x/y/x/y/x/y/");
    assert_eq!(
        (trap.cause, trap.referrer),
        (Some(Cause::Trap), Some(origin.url("/x/y/x/y/x/y/").into()))
    );
}

#[tokio::test]
async fn a_calendar_is_bounded_and_a_list_is_finished() {
    for detail in [Detail::Full, Detail::Links] {
        let origin = Origin::start(|seen| {
            match seen.path.split_once('=').map(|(key, n)| (key, n.parse::<u32>().unwrap())) {
                Some(("/calendar?year", year)) => page(
                    &format!("Events in {year}"),
                    &[&format!("?year={}", year + 1), &format!("?year={}", year - 1)],
                ),
                Some((_, n)) => {
                    page(&format!("Page {n}"), &[&format!("?page={}", (n + 1).min(50))])
                }
                None => page("Home", &["/calendar?year=2026", "/list?page=1"]),
            }
        })
        .await;
        let mut bench = Bench::new();
        bench.options.detail = detail;
        bench.crawl([origin.url("/")]).await;
        let (skipped, fetched): (Vec<_>, Vec<_>) =
            bench.pages().into_iter().partition(|page| page.state == State::Skipped);
        let count = |part: &str| fetched.iter().filter(|page| page.url.contains(part)).count();
        assert_eq!([count("/list"), count("/calendar"), skipped.len()], [50, 15, 2]);
        assert!(skipped[0].reason.as_ref().unwrap().contains("endless calendar"));
    }
}

#[tokio::test]
async fn a_sitemap_that_strays_or_never_ends_costs_no_page() {
    let origin = Origin::start(|seen| match &*seen.path {
        "/robots.txt" => Reply::text("Sitemap: /gone.xml\nSitemap: /a"),
        "/gone.xml" => Reply::redirect(302, "/"),
        "/start" => page("Start", &["/slow"]),
        "/slow" => page("Slow", &["/"]).delay(std::time::Duration::from_millis(300)),
        "/" => page("Home", &[]),
        index if index.starts_with("/a") => {
            Reply::new("text/xml", xml(seen, "sitemapindex", "sitemap", &[&format!("{index}a")]))
        }
        _ => Reply::status(404),
    })
    .await;
    let bench = Bench::new();
    bench.crawl([origin.url("/start")]).await;
    assert_eq!(bench.hits("home"), ["/"]);
    assert_eq!(
        [bench.page("/gone.xml").cause, bench.page("/aaaaaa").cause],
        [Some(Cause::Redirect), Some(Cause::Trap)]
    );
}

#[tokio::test]
async fn a_site_that_starts_a_session_on_every_page_is_crawled_once() {
    let sessions = std::sync::atomic::AtomicU32::new(0);
    let origin = Origin::start(move |seen| {
        let id = sessions.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let here = seen.path[1..].split(';').next().unwrap().parse().unwrap_or(0);
        let links = [1, 2, 9.min(here + 1)].map(|to| format!("/{to};jsessionid={id:08X}"));
        page(&format!("Page {here}"), &[&links[0], &links[1], &links[2], &links[2]])
    })
    .await;
    let mut bench = Bench::new();
    bench.options.detail = Detail::Links;
    for fetched in [10, 0] {
        assert_eq!(bench.crawl([origin.url("/")]).await.run.fetched, fetched);
    }
    let skipped = bench.pages().into_iter().find(|page| page.state == State::Skipped).unwrap();
    assert!(skipped.reason.unwrap().contains("another session id"));
}

#[tokio::test]
async fn filters_are_not_followed_in_every_combination() {
    // 15 filters make 32,768 lists, which show 15 products between them.
    let origin = Origin::start(|seen| {
        let is_on = |n: &u32| seen.path.contains(&format!("f{n}=on"));
        let with = |more| {
            let on = (10..25).filter(|n| is_on(n) || *n == more).map(|n| format!("f{n}=on"));
            format!("/?{}", Vec::from_iter(on).join("&"))
        };
        let products = (10..25).filter(is_on).map(|n| format!("/product/{n}"));
        let links = Vec::from_iter((10..25).map(with).chain(products));
        page(&seen.path, &Vec::from_iter(links.iter().map(String::as_str)))
    })
    .await;
    let mut bench = Bench::new();
    bench.options.detail = Detail::Links;
    let fetched = bench.crawl([origin.url("/")]).await.run.fetched;
    assert!((1000..1500).contains(&fetched), "{fetched}");
    assert_eq!(origin.paths().iter().filter(|path| path.starts_with("/product/")).count(), 15);
}
