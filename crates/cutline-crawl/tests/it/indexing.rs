//! What is indexed.

use cutline_testkit::{Origin, Reply};

use crate::harness::{Bench, page};

#[tokio::test]
async fn directives_canonicals_and_duplicates_decide() {
    let canonical = |url: &str, text: &str| {
        Reply::html(format!("<link rel=canonical href={url}><p>tea {text}"))
    };
    let origin = Origin::site([
        ("/", page("Home", &["/print", "/copy", "/staged", "/to-hidden", "/header", "/late", "/expired", "/short"])),
        ("/print", canonical("/the-article", "for print")),
        ("/copy", page("tea article", &[])),
        ("/the-article", page("tea article", &[])),
        ("/staged", canonical("https://production.example/production", "staged")),
        ("/to-hidden", canonical("/hidden", "visible")),
        ("/hidden", Reply::html("<META NAME=ROBOTS CONTENT=NOINDEX><p>tea hidden")),
        ("/header", page("tea header", &[]).header("x-robots-tag", "cutline: noindex")),
        ("/late", Reply::html("<p>tea<script>document.head.innerHTML = '<meta name=robots content=noindex>'</script>")),
        ("/expired", page("tea expired", &[]).header("x-robots-tag", "unavailable_after: 2020-01-01")),
        ("/short", Reply::text("tea")),
    ])
    .await;
    let bench = Bench::of(&origin).await;
    assert_eq!(
        bench.outcomes(),
        [
            "/ indexed",
            "/copy same-content",
            "/expired noindex",
            "/header noindex",
            "/hidden noindex",
            "/late noindex",
            "/print canonical",
            "/production out-of-scope",
            "/short indexed",
            "/staged indexed",
            "/the-article indexed",
            "/to-hidden indexed",
        ]
    );
    assert_eq!(bench.hits("tea"), ["/short", "/staged", "/the-article", "/to-hidden"]);
}

#[tokio::test]
async fn a_soft_404_is_blank_or_the_sites_not_found_page() {
    let origin = Origin::start(|seen| match &*seen.path {
        "/" => page("Home", &["/blank", "/removed", "/short", "/about-404"]),
        "/blank" => Reply::html("<html><body> </body></html>"),
        "/short" => page("Hi", &[]),
        "/about-404" => page("What to do when a page is not found", &[]),
        path => page(&format!("Sorry, {path} was not found."), &[]),
    })
    .await;
    assert_eq!(
        Bench::of(&origin).await.outcomes(),
        [
            "/ indexed",
            "/about-404 indexed",
            "/blank soft-404",
            "/removed soft-404",
            "/short indexed"
        ]
    );
}

#[tokio::test]
async fn an_app_that_answers_every_path_is_judged_by_what_it_renders() {
    let app = "<body><script>
        const pages = { '/': '<a href=/tea>Home</a><a href=/removed></a>', '/tea': 'Oolong' };
        document.body.innerHTML = pages[location.pathname] ?? 'Nothing here';
    </script>";
    let origin = Origin::start(move |_| Reply::html(app)).await;
    assert_eq!(
        Bench::of(&origin).await.outcomes(),
        ["/ indexed", "/removed soft-404", "/tea indexed"]
    );

    let alike = Origin::start(|_| page("Always the same", &["/a"])).await;
    assert_eq!(Bench::of(&alike).await.outcomes(), ["/ indexed", "/a same-content"]);
}

#[tokio::test]
async fn a_page_that_hangs_the_browser_holds_up_no_other() {
    let origin = Origin::start(|seen| match &*seen.path {
        "/" => Reply::html("<p>Home<a href=/a></a><script>for (;;);</script>"),
        "/a" => page("A", &["/b"]),
        "/b" => page("B", &[]),
        _ => Reply::status(404),
    })
    .await;
    let mut bench = Bench::new();
    bench.platform.render.timeout = std::time::Duration::from_secs(600);
    let (platform, crawl) = bench.prepare([origin.url("/")]);
    let handle = crawl.handle();
    let watch = async {
        crate::harness::until(|| handle.progress().fetched == 2).await;
        handle.stop();
    };
    tokio::join!(crawl.run(bench.dir.path()), watch).0.unwrap();
    platform.shutdown().await;
    assert_eq!(bench.outcomes(), ["/ queued", "/a indexed", "/b indexed"]);
}
