//! Scripts and refreshes that send the page elsewhere.

use std::sync::Arc;

use cutline_core::record::{Cause, Redirect};
use cutline_fetch::Follow;
use cutline_testkit::{Origin, Reply};

use crate::rig::{Inspect, Rig, assert_logs_match, cross_site, page};

#[tokio::test]
async fn each_hop_is_followed_and_recorded() {
    let other = Origin::site([("/end", page("setTimeout(() => say('end'), 5000)"))]).await;
    let end = cross_site(&other, "/end");
    let origin = Origin::site([
        ("/", page("say('start'); setTimeout(() => location = '/meta', 3000)")),
        ("/meta", Reply::html("<meta http-equiv=refresh content='1; url=/http'>")),
        ("/http", Reply::redirect(301, &end)),
    ])
    .await;
    let rendering = Rig::new().render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["end"]);
    assert_logs_match(&rendering, &[&origin, &other]);
    let [start, meta, http] = ["/", "/meta", "/http"].map(|path| origin.url(path));
    assert_eq!((&rendering.url, &rendering.redirect), (&end, &Some(meta.clone())));
    let hops = [(&start, 200, &meta), (&meta, 200, &http), (&http, 301, &end)];
    assert_eq!(
        rendering.record.redirects,
        hops.map(|(from, status, to)| Redirect::new(from.as_str(), status, to.as_str()))
    );
}

#[tokio::test]
async fn a_redirect_gives_its_own_fragment_or_keeps_the_requests() {
    let origin = Origin::site([
        ("/", page("location = '/moved#old'")),
        ("/app", page("say(location.hash)")),
    ])
    .await;
    let rig = Rig::new();
    for (location, hash) in [("/app#/new", "#/new"), ("/app", "#old")] {
        origin.set("/moved", Reply::redirect(302, location));
        let rendering = rig.render(origin.url("/")).await;
        assert_eq!(rendering.lines(), [hash]);
        assert_eq!(rendering.url, origin.url("/app"));
    }
}

#[tokio::test]
async fn the_page_stays_if_the_hop_is_forbidden_unwanted_or_no_page() {
    let origin = Origin::site([
        ("/robots.txt", Reply::text("User-agent: *\nDisallow: /forbidden")),
        ("/file", Reply::new("application/zip", "PK")),
    ])
    .await;
    let rig = Rig::new();
    for (path, cause) in [
        ("/forbidden", Some(Cause::Robots)),
        ("/unwanted", Some(Cause::OutOfScope)),
        ("/file", None),
        ("/missing", None),
    ] {
        origin.set("/", page(&format!("say('stayed'); location = '{path}'")));
        let mut job = rig.job(origin.url("/")).await;
        job.follow = Follow::If(Arc::new(|url| url.path() != "/unwanted"));
        let rendering = rig.renderer.render(job).await;
        assert_eq!(rendering.lines(), ["stayed"]);
        assert_eq!(rendering.resource(path).cause, cause);
        assert_eq!((rendering.url, rendering.redirect), (origin.url("/"), Some(origin.url(path))));
        assert_eq!(origin.paths().iter().any(|seen| seen == path), cause.is_none());
    }
}

#[tokio::test]
async fn endless_redirects_and_reloads_end() {
    let origin = Origin::start(|seen| match &*seen.path {
        "/robots.txt" => Reply::status(404),
        "/reload" => {
            page("say(document.cookie || 'none'); document.cookie = 'seen=1'; location.reload()")
        }
        _ => page("say(location.pathname); location = location.pathname + 'x'"),
    })
    .await;
    let rig = Rig::new().client(|client| client.max_redirects = 3);
    let rendering = rig.render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["/xxx"]);
    assert_eq!(rendering.resource("/xxxx").cause, Some(Cause::TooManyRedirects));

    let rendering = rig.render(origin.url("/reload")).await;
    assert_eq!((rendering.lines(), rendering.redirect), (vec!["seen=1".to_owned()], None));
}
