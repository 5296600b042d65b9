//! Reports of a crawl's end.

use cutline_testkit::{Origin, Reply, Seen};
use data_encoding::BASE64;
use ring::hmac;
use serde_json::{Value, json};

use crate::{
    crawling::site,
    harness::{Running, eventually},
};

fn is_signed(report: &Seen, key: &[u8]) -> bool {
    let [id, time, signature] = ["id", "timestamp", "signature"]
        .map(|name| report.header(&format!("webhook-{name}")).unwrap());
    let signed = [format!("{id}.{time}.").as_bytes(), &report.body].concat();
    let tag = BASE64.decode(signature.strip_prefix("v1,").unwrap().as_bytes()).unwrap();
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, key), &signed, &tag).is_ok()
}

async fn webhook(service: &Running, crawl: &str, ready: impl Fn(&Value) -> bool) -> Value {
    eventually("the webhook", async || {
        Some(service.get(crawl).await.ok()["webhook"].clone()).filter(&ready)
    })
    .await
}

#[tokio::test]
async fn a_report_is_signed_and_tried_until_it_arrives_across_a_restart() {
    let (site, receiver) = (site(2).await, Origin::site([("/hook", Reply::status(500))]).await);
    let service = Running::start().await;
    let accepted = service
        .post("/v1/crawls", json!({"url": site.url("/"), "webhook": receiver.url("/hook")}))
        .await;
    let (crawl, secret) =
        (accepted.header("location"), accepted.json()["webhook"]["secret"].clone());
    let failing = webhook(&service, crawl, |webhook| webhook["attempts"] != 0).await;
    assert!(failing["error"].as_str().unwrap().contains("500") && failing["secret"].is_null());

    let service = service.restart().await;
    receiver.set("/hook", Reply::status(204));
    webhook(&service, crawl, |webhook| webhook["state"] == "delivered").await;
    let key = BASE64.decode(&secret.as_str().unwrap().as_bytes()["whsec_".len()..]).unwrap();
    let reports = receiver.log();
    assert!(
        reports.len() >= 2
            && reports.iter().all(|report| report.path == "/hook" && is_signed(report, &key))
    );
    assert_eq!(reports[0].header("webhook-id"), reports[1].header("webhook-id"));
    let report: Value = serde_json::from_slice(&reports[1].body).unwrap();
    assert_eq!(
        (&report["type"], &report["data"]["progress"]["fetched"]),
        (&json!("crawl.finished"), &json!(3))
    );
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_a_410_ends_the_attempts() {
    let (site, receiver) =
        (site(0).await, Origin::site([("/hook", Reply::redirect(307, "/elsewhere"))]).await);
    let service = Running::start().await;
    let hook = json!({"url": receiver.url("/hook"), "secret": "our own"});
    let crawl = service.begin(json!({"url": site.url("/"), "webhook": hook})).await;
    webhook(&service, &crawl, |webhook| webhook["attempts"] != 0).await;
    receiver.set("/hook", Reply::status(410));
    webhook(&service, &crawl, |webhook| webhook["state"] == "failed").await;
    assert!(
        receiver.log().iter().all(|report| report.path == "/hook" && is_signed(report, b"our own"))
    );
}

#[tokio::test]
async fn the_address_is_checked_again_at_delivery() {
    let (site, receiver) = (
        Origin::site([("/", Reply::hang())]).await,
        Origin::site([("/", Reply::status(204))]).await,
    );
    let mut service = Running::start().await;
    let crawl = service.begin(json!({"url": site.url("/"), "webhook": receiver.url("/")})).await;
    service.options.platform.fetch.allow_net.clear();
    let service = service.restart().await;
    let failed = webhook(&service, &crawl, |webhook| webhook["state"] == "failed").await;
    assert!(failed["error"].as_str().unwrap().contains("private"));
    assert_eq!(receiver.connections(), 0);
}
