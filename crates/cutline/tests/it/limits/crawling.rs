//! Trap guards, sitemaps and searches.

use super::*;

/// The records of a crawl for links from `/`.
async fn crawled(origin: &Origin, flags: &[&str]) -> Vec<Value> {
    let desk = Desk::capped(MEMORY);
    desk.ok(&[&["crawl", origin.url("/").as_str(), "--links-only"], flags].concat()).await;
    desk.export("pages").await
}

fn has_no_trap(pages: &[Value]) -> bool {
    pages.iter().all(|page| page["cause"] != "trap")
}

/// A page that links to each of `urls`.
fn linking(urls: impl Iterator<Item = String>) -> Reply {
    Reply::html(urls.map(|url| format!("<a href='{url}'></a>")).collect::<String>())
}

#[tokio::test]
async fn pages_and_depth() {
    for (flag, uncounted) in [("--max-pages", 0), ("--max-depth", 1)] {
        holds(flag, 5, async |size| {
            let pages = size + uncounted;
            let origin = Origin::start(move |seen| {
                let next = seen.path[1..].parse().unwrap_or(0) + 1;
                linking((next < pages).then(|| format!("/{next}")).into_iter())
            })
            .await;
            crawled(&origin, &[flag, "5"]).await.iter().all(|page| page["state"] == "fetched")
        })
        .await;
    }
}

#[tokio::test]
async fn variants_of_known_urls() {
    type Url = fn(usize) -> String;
    let values = Vec::from_iter((0..100).map(|n| n.to_string())).join(",");
    let cases: [(String, usize, Url); 2] = [
        ("/start?sessionid=abcdef".into(), 1, |n| format!("/list?sessionid={n:06}")),
        (format!("/list?all=1&a={values}&b={values}&c=0"), 1000, |n| {
            format!("/list?a={}&b={}&c=0", n / 100, n % 100)
        }),
    ];
    for (start, limit, url) in cases {
        holds(&url(0), limit, async |count| {
            let start = start.clone();
            let origin = Origin::start(move |seen| match &*seen.path {
                "/" => linking([start.clone()].into_iter()),
                path if path == start => linking((0..count).map(url)),
                _ => Reply::html(""),
            })
            .await;
            has_no_trap(&crawled(&origin, &[]).await)
        })
        .await;
    }
}

#[tokio::test]
async fn urls_that_grow() {
    type Path = fn(usize, usize) -> String;
    let cases: [(&str, usize, Path); 3] = [
        ("bytes", 2048, |bytes, origin| format!("/{}", "a".repeat(bytes - origin))),
        ("segments", 32, |segments, _| "/1".repeat(segments)),
        ("repeats", 3, |repeats, _| "/a".repeat(repeats)),
    ];
    for (what, limit, path) in cases {
        holds(what, limit, async |size| {
            let origin = Origin::site([("/", Reply::html(""))]).await;
            let link = path(size, origin.url("/").as_str().len());
            origin.set("/", Reply::html(format!("<a href={link}>")));
            has_no_trap(&crawled(&origin, &[]).await)
        })
        .await;
    }
}

#[tokio::test]
async fn series_that_bring_nothing_new() {
    for (name, first, limit) in [("page", 0, 1100), ("year", 2000, 6), ("day=2026-", 0, 28)] {
        holds_within(name, limit, 2, async |steps| {
            let origin = Origin::start(move |seen| {
                let here =
                    seen.path.rsplit_once('=').map(|(_, here)| here.parse::<usize>().unwrap());
                let next = here.map_or(first, |here| (here + 1).min(first + steps));
                Reply::html(format!("<a href='/?{name}={next}'>Next</a>"))
            })
            .await;
            has_no_trap(&crawled(&origin, &[]).await)
        })
        .await;
    }
}

#[tokio::test]
async fn sitemap_indexes() {
    holds("indexes", 4, async |indexes| {
        let origin = Origin::start(move |seen| match seen.path[1..].parse().unwrap_or(0) {
            depth if depth < indexes => {
                let entry = format!("<sitemap><loc>/{}</loc></sitemap>", depth + 1);
                Reply::new("text/xml", format!("<sitemapindex>{entry}</sitemapindex>"))
            }
            _ => Reply::new("text/xml", "<urlset></urlset>"),
        })
        .await;
        has_no_trap(&crawled(&origin, &[]).await)
    })
    .await;
}

#[tokio::test]
async fn depth_of_a_sitemaps_entries() {
    holds("depth", 3, async |depth| {
        let [open, close] = ["<a>", "</a>"].map(|tag| tag.repeat(depth - 2));
        let sitemap = format!("<urlset>{open}<url><loc>/deep</loc></url>{close}</urlset>");
        let origin = Origin::site([("/", Reply::new("text/xml", sitemap))]).await;
        crawled(&origin, &[]).await.len() == 2
    })
    .await;
}

async fn is_read_whole(sitemap: Vec<u8>) -> bool {
    let origin = Origin::site([("/", Reply::new("application/gzip", sitemap))]).await;
    let pages = crawled(&origin, &["--max-pages", "1"]).await;
    let sitemap = pages.iter().find(|page| page["role"] == "sitemap").unwrap();
    assert!(pages.len() > 1, "{}", sitemap["reason"]);
    !says(&sitemap["raw"]["warnings"], "only the first")
}

#[tokio::test]
#[ignore = "slow"]
async fn sitemaps() {
    let entries =
        |count| (0..count).map(|n| format!("<url><loc>/{n}</loc></url>")).collect::<String>();
    holds("URLs", 50_000, async |count| {
        is_read_whole(format!("<urlset>{}</urlset>", entries(count)).into()).await
    })
    .await;
    let start = format!("<urlset>{}</urlset>", entries(1));
    holds("bytes", 50 * MIB, async |bytes| is_read_whole(gzip_of(&start, " ", bytes)).await).await;
}

#[tokio::test]
async fn searches() {
    let desk = Desk::capped(MEMORY);
    let word = |bytes: usize, last| "k".repeat(bytes - 1) + last;
    desk.write(
        "site/index.html",
        format!("tea {}", [64, 65, 640].map(|bytes| word(bytes, "q")).join(" ")),
    );
    desk.ok(&["crawl", "./site"]).await;
    let is_whole = async |query: String| {
        let found = desk.json(&["search", &query]).await;
        assert_eq!(found["total"], 1);
        found["truncated"] != true
    };
    holds("words", 64, async |words| is_whole("tea ".repeat(words)).await).await;
    holds("query", 2048, async |bytes| is_whole(format!("tea{}", "!".repeat(bytes - 3))).await)
        .await;
    holds("word", 64, async |bytes| desk.hits(&word(bytes, "z")).await.is_empty()).await;
    holds("hits", 1000, async |hits| {
        desk.run(&["search", "tea", "--hits", &hits.to_string()]).await.status != Some(2)
    })
    .await;
}
