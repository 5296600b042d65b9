//! The web pages: over HTTP, and in a real browser by the scripts in `tests/browser`.

use std::{collections::BTreeSet, fs, path::Path, time::Duration};

use cutline_fetch::{FetchOptions, Fetcher};
use cutline_render::{RenderOptions, Renderer};
use cutline_testkit::{Origin, Reply};
use reqwest::Method;
use serde_json::json;
use tokio::process::Command;

use crate::{
    harness::{Answer, Caller, Running, Setup},
    search_console::{TWO, heavy},
};

const MARKUP: &str = r#"&lt;img id=leak src=x onerror=alert(1)&gt;"#;

async fn shop() -> Origin {
    let teas: String = (1..=12).map(|n| format!("<li><a href=/tea/{n}>Tea {n}</a>")).collect();
    let site = Origin::site([
        ("/", Reply::html(format!("<title>Tea shop</title><ul>{teas}</ul><a href=/heavy>All</a> <a href=/unruly>?</a> <a href=/missing>Old</a>"))),
        ("/heavy", heavy()),
        ("/unruly", Reply::html(format!("<title>{MARKUP}</title><p>Unruly {MARKUP}<script>alert(2)</script>"))),
    ])
    .await;
    for n in 1..=12 {
        let page = format!("<title>Sencha no. {n}</title>Steep this sencha for {n} minutes.");
        site.set(&format!("/tea/{n}"), Reply::html(page));
    }
    site
}

async fn browse(script: &str, service: &Running, args: &[&str]) {
    let fetcher = Fetcher::new(FetchOptions::default()).unwrap();
    let renderer = Renderer::new(RenderOptions::default(), fetcher).unwrap();
    let mut node = Command::new("node");
    node.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser"));
    node.arg(script).arg(renderer.browser()).arg(service.url("")).args(args);
    let output = node.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

async fn submit(caller: &Caller, path: &str, fields: &[(&str, &str)]) -> Answer {
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    Answer::to(caller.request(Method::POST, path).body(body)).await
}

/// The paths that the source under `dir` routes by hand, and so outside the OpenAPI description.
/// A router cannot be asked for them.
fn paths_routed_in(dir: &Path) -> Vec<String> {
    let in_entry = |entry: fs::DirEntry| {
        if entry.path().is_dir() {
            return paths_routed_in(&entry.path());
        }
        let source = fs::read_to_string(entry.path()).unwrap();
        let calls = source.split(".route(").skip(1);
        calls.map(|call| call.split('"').nth(1).unwrap().to_owned()).collect()
    };
    fs::read_dir(dir).unwrap().map(Result::unwrap).flat_map(in_entry).collect()
}

/// Each method on each of those paths, such as `POST /crawls`.
async fn undescribed_routes(service: &Running) -> BTreeSet<String> {
    let mut routes = BTreeSet::new();
    for path in paths_routed_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let answer = Answer::to(service.request(Method::OPTIONS, &path)).await;
        let methods = answer.header("allow").split(',').filter(|method| *method != "HEAD");
        routes.extend(methods.map(|method| format!("{method} {path}")));
    }
    routes
}

#[tokio::test]
async fn in_a_browser_a_url_is_inspected_and_a_site_crawled_searched_and_charted() {
    let clients = "shop = { limit = 4000, quota.pages_per_day = 100 }";
    let (site, service) = (shop().await, Running::with(Setup { clients, ..<_>::default() }).await);
    browse("tour.mjs", &service, &[site.url("/").as_str()]).await;
}

#[tokio::test]
async fn in_a_browser_a_key_signs_in_and_watches_and_steers_a_crawl() {
    let link = |n: u32| {
        let page = Reply::html(format!("Page {n} <a href=/{}>Next</a>", n + 1));
        (format!("/{n}"), page.delay(Duration::from_millis(200)))
    };
    let (chain, service) = (Origin::site((0..5000).map(link)).await, Running::with(TWO).await);
    browse("watch.mjs", &service, &[chain.url("/0").as_str(), service.key("shop")]).await;
}

#[tokio::test]
async fn no_page_lets_a_key_read_or_change_another_clients_data() {
    let site = Origin::site([("/", Reply::html("<title>Secret</title>Secret plans"))]).await;
    site.set("/hang", Reply::hang());
    let service = Running::with(TWO).await;
    let (shop, news, url) = (service.caller("shop"), service.caller("news"), site.url("/"));
    shop.crawl(json!({"url": url})).await;
    let crawl = shop.begin(json!({"url": site.url("/hang")})).await;
    let page = crawl.strip_prefix("/v1").unwrap();

    // These hold no client's data.
    let open = ["GET /openapi.json", "GET /sign-in", "POST /sign-in", "POST /sign-out"];
    let mut tested = BTreeSet::from(open.map(str::to_owned));
    let route = |method: &str, path: &str| {
        format!("{method} {}", path.split('?').next().unwrap().replace(page, "/crawls/{id}"))
    };

    let stored = format!("/?url={url}");
    for (path, secret) in [
        (&*stored, "Secret"),
        ("/crawls", "127.0.0.1"),
        (page, "127.0.0.1"),
        ("/search?q=plans", "Secret"),
        ("/coverage?site=", "127.0.0.1"),
        ("/hosts", "127.0.0.1"),
        ("/clients", "shop"),
    ] {
        let tells = async |caller: &Caller| {
            caller.get(path).await.text().split_once("<main").unwrap().1.contains(secret)
        };
        assert!(tells(&shop).await && tells(&service).await, "{path}");
        assert!(!tells(&news).await && !tells(&service.holding(None)).await, "{path}");
        assert_eq!(service.holding(None).get(path).await.status, 401, "{path}");
        if path.contains('?') {
            assert_eq!(news.get(&format!("{path}&client=shop")).await.status, 403, "{path}");
        }
        tested.insert(route("GET", path));
    }
    let (url, order) = (url.as_str(), "cancel");
    let fields = [("url", url), ("targets", url), ("client", "shop"), ("order", order)];
    for (path, status) in [("/", 403), ("/crawls", 403), (page, 404)] {
        assert_eq!(submit(&news, path, &fields).await.status, status, "{path}");
        assert_eq!(submit(&service.holding(None), path, &fields).await.status, 401, "{path}");
        tested.insert(route("POST", path));
    }
    shop.until(&crawl, "running").await;
    assert_eq!(tested, undescribed_routes(&service).await, "a route has no test");
}

#[tokio::test]
async fn a_form_past_a_limit_is_refused_as_the_api_would() {
    let site = Origin::site([("/", Reply::html("Tea"))]).await;
    let service = Running::with(Setup { clients: "shop.quota.pages_per_day = 1", ..TWO }).await;
    let (shop, url) = (service.caller("shop"), site.url("/"));
    shop.post("/v1/fetch", json!({"url": url})).await.ok();
    for path in ["/", "/crawls"] {
        let answer = submit(&shop, path, &[("url", url.as_str()), ("targets", url.as_str())]).await;
        assert!(answer.status == 429 && answer.headers.contains_key("retry-after"), "{path}");
    }

    let (stranger, long) = (service.holding(None), "k".repeat(16 << 10));
    assert_eq!(submit(&stranger, "/sign-in", &[("key", &*long)]).await.status, 413);
    let refusal = submit(&stranger, "/sign-in", &[("key", "wrong")]).await;
    assert_eq!((refusal.status, refusal.header("www-authenticate")), (401, "Bearer"));
}

#[tokio::test]
async fn a_link_from_another_site_fetches_nothing_and_its_form_is_refused() {
    let (site, service) = (shop().await, Running::start().await);
    let page = service.get(&format!("/?url={}", site.url("/"))).await;
    assert!(page.text().contains("No crawl has met this URL"));
    let policy = page.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none'") && policy.ends_with("frame-ancestors 'none'"));
    assert!(!policy.contains("unsafe"));
    let form = service.request(Method::POST, "/").body(format!("url={}", site.url("/")));
    Answer::to(form.header("origin", "https://other.example")).await.refuses(403, "other origins");
    assert!(site.log().is_empty());
}

#[tokio::test]
async fn the_cookie_is_secure_behind_tls() {
    let adjust = |options: &mut cutline_server::ServerOptions| {
        options.allow_host = vec!["crawl.example".to_owned()];
    };
    let service = Running::with(Setup { adjust, ..TWO }).await;
    let form = service.holding(None).request(Method::POST, "/sign-in");
    let form = form.header("origin", "https://crawl.example");
    let answer = Answer::to(form.body(format!("key=+{}%0A", service.key("shop")))).await;
    assert!(answer.header("set-cookie").ends_with("; Path=/; HttpOnly; SameSite=Lax; Secure"));
}
