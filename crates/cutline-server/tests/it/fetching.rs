//! `/v1/fetch` and `/v1/batches`.

use cutline_core::record::PageRecord;
use cutline_server::api::FetchRequest;
use cutline_testkit::{Origin, Reply};
use reqwest::Method;
use serde_json::json;

use crate::harness::{Answer, Running, Setup};

pub(crate) const PAGE: &str = "<title>Tea</title><h1>Tea</h1><p>Green <a href=/more>leaves</a>.</p>\
                    <script>document.body.append('Brewed ' + 6 * 7)</script>";

#[tokio::test]
async fn a_fetch_gives_the_record_or_the_bytes_or_markdown() {
    let (site, service) = (Origin::site([("/", Reply::html(PAGE))]).await, Running::start().await);
    let url = site.url("/");
    let request = serde_json::to_value(FetchRequest::new(url.as_str())).unwrap();
    let record: PageRecord =
        serde_json::from_value(service.post("/v1/fetch", request).await.ok()).unwrap();
    assert_eq!((record.fetch.unwrap().body_bytes, record.raw), (PAGE.len() as u64, None));

    let read =
        service.post("/v1/fetch", json!({"url": url, "parse": true, "render": false})).await.ok();
    assert_eq!((&read["raw"]["title"], &read["rendered"]), (&json!("Tea"), &json!(null)));

    let body = service.post("/v1/fetch?format=raw", json!({"url": url})).await;
    assert_eq!(body.text(), PAGE);
    let headers =
        ["content-type", "x-content-type-options", "cutline-status", "cutline-content-type"];
    assert_eq!(
        headers.map(|name| body.header(name)),
        ["application/octet-stream", "nosniff", "200", "text/html"]
    );

    let request = service.request(Method::POST, "/v1/fetch").header("accept", "text/markdown");
    let markdown = Answer::to(request.body(json!({"url": url}).to_string())).await;
    assert!(markdown.text().contains(&format!("Green [leaves]({url}more).")), "{markdown:?}");
}

#[tokio::test]
async fn a_render_gives_the_record_or_the_dom_or_a_picture() {
    let (site, service) = (Origin::site([("/", Reply::html(PAGE))]).await, Running::start().await);
    let ask = async |format| {
        service
            .post("/v1/fetch", json!({"url": site.url("/"), "render": true, "format": format}))
            .await
    };
    assert!(ask("record").await.ok()["rendered"]["text"].as_str().unwrap().contains("Brewed 42"));
    assert!(ask("markdown").await.text().contains("Brewed 42"));
    let dom = ask("dom").await;
    assert!(
        dom.text().contains("Brewed 42") && dom.header("content-type").starts_with("text/plain")
    );
    assert!(ask("screenshot").await.body.starts_with(b"\x89PNG"));
}

#[tokio::test]
async fn only_an_audit_reads_past_the_cut() {
    let page = format!("<p>{}</p><a href=/late>late</a>", "word ".repeat(1000));
    let site = Origin::site([("/", Reply::html(page))]).await;
    let service =
        Running::with(Setup { clients: "small = { limit = 2000 }", ..Setup::default() }).await;
    let ask = async |audit| {
        let request =
            json!({"url": site.url("/"), "client": "small", "parse": true, "audit": audit});
        service.post("/v1/fetch", request).await.ok()
    };
    let kept = ask(false).await;
    assert_eq!((&kept["fetch"]["truncated"], &kept["lost"]), (&json!("length"), &json!(null)));
    assert_eq!(site.paths(), ["/robots.txt", "/"]);
    assert_eq!(ask(true).await["lost"]["links"][0]["url"], site.url("/late").as_str());
}

#[tokio::test]
async fn no_answer_is_a_record_but_not_a_body() {
    let site = Origin::site([("/robots.txt", Reply::text("User-agent: *\nDisallow: /"))]).await;
    let service = Running::start().await;
    assert_eq!(
        service.post("/v1/fetch", json!({"url": site.url("/a")})).await.ok()["state"],
        "blocked"
    );
    let request = json!({"url": site.url("/a"), "format": "body"});
    service.post("/v1/fetch", request).await.refuses(424, "robots.txt");
}

#[tokio::test]
async fn a_batch_gives_a_record_for_each_url_in_order() {
    let site = Origin::start(|seen| Reply::html(format!("<title>{}</title>", seen.path))).await;
    let service = Running::start().await;
    let urls: Vec<_> = (0..20).map(|n| site.url(&format!("/{n}"))).collect();
    let pages = service.post("/v1/batches", json!({"urls": urls, "parse": true})).await.ok();
    let titles = pages["pages"].as_array().unwrap().iter().map(|page| &page["raw"]["title"]);
    assert!(titles.eq(urls.iter().map(url::Url::path)), "{pages}");
    service
        .post("/v1/batches", json!({"urls": vec![&urls[0]; 101]}))
        .await
        .refuses(413, "100 URLs");
}

#[tokio::test]
async fn a_bad_request_is_told_what_is_wrong() {
    let service = Running::start().await;
    let url = "http://127.0.0.1:1/";
    for (path, body, words) in [
        ("/v1/fetch", json!({}), "missing field `url`"),
        ("/v1/fetch", json!({"url": url, "rendr": true}), "unknown field `rendr`"),
        ("/v1/fetch", json!({"url": url, "render": 1}), "render: invalid type"),
        ("/v1/fetch", json!({"url": url, "client": "googelbot"}), "did you mean \"googlebot\""),
        (
            "/v1/fetch",
            json!({"url": url, "render": false, "format": "screenshot"}),
            "needs a render",
        ),
        ("/v1/fetch", json!({"url": "x".repeat(9000)}), "8192"),
        ("/v1/fetch", json!({"url": "http://me:secret@127.0.0.1:1/"}), "no user names"),
        ("/v1/batches", json!({"urls": [url, "htp://a"]}), "urls[1]"),
        ("/v1/crawls", json!({"targets": []}), "at least one"),
        ("/v1/crawls", json!({"url": url, "urls": [url]}), "duplicate field"),
        ("/v1/crawls", json!({"url": url, "map": "a=b"}), "unknown field `map`"),
        ("/v1/crawls", json!({"url": url, "max_pages": 0}), "above 0"),
        ("/v1/crawls", json!({"url": url, "exclude": "^a.*"}), "regular expression"),
        ("/v1/crawls", json!({"url": url, "webhook": {"url": url, "secret": ""}}), "secret"),
    ] {
        service.post(path, body).await.refuses(422, words);
    }
    for body in ["", "[]", "{", "{\"url\": \"a\"} x"] {
        Answer::to(service.request(Method::POST, "/v1/fetch").body(body))
            .await
            .refuses(400, "JSON");
    }
    for query in ["limit=0", "limit=x", "cursor=x", "state=x"] {
        service.get(&format!("/v1/pages?{query}")).await.refuses(422, &query[..5]);
    }
    service.get("/v1/crawls/%00").await.refuses(404, "no such crawl");
    service.get("/v2").await.refuses(404, "no such route");
    let wrong = service.get("/v1/fetch").await;
    wrong.refuses(405, "Allow");
    assert_eq!(wrong.header("allow"), "POST");
    assert_eq!(service.get("/v1/crawls").await.ok()["crawls"], json!([]));
}
