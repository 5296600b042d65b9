//! Past a limit, a render keeps what there is and says why.

use std::time::Duration;

use cutline_core::record::{Cause, RenderLimit, RenderState};
use cutline_render::Rendering;
use cutline_testkit::{Origin, Reply};

use crate::rig::{Inspect, Rig, assert_logs_match, page};

#[track_caller]
fn assert_partial(rendering: &Rendering, limit: RenderLimit) {
    let record = &rendering.record;
    assert_eq!((record.state, record.limit), (RenderState::Partial, Some(limit)), "{record:?}");
    assert!(record.reason.is_some() && rendering.document().text.starts_with("kept"));
}

#[tokio::test]
async fn busy_loops_cost_their_time_and_no_slot() {
    let rig = Rig::with(|options, _| options.timeout = Duration::from_secs(4));
    for endless in [
        "onload = () => setInterval(() => { for (;;); })",
        "(function again() { Promise.resolve().then(again) })()",
    ] {
        assert_partial(&rig.script(&format!("say('kept'); {endless}")).await, RenderLimit::Time);
    }
    assert_eq!(rig.script("say('next')").await.document().text, "next");
}

#[tokio::test]
async fn a_request_that_is_open_at_the_deadline_is_stopped() {
    let origin =
        Origin::site([("/", page("say('kept'); location = '/hang'")), ("/hang", Reply::hang())])
            .await;
    let rig = Rig::with(|options, _| options.timeout = Duration::from_secs(4));
    let rendering = rig.render(origin.url("/")).await;
    assert_partial(&rendering, RenderLimit::Time);
    assert_eq!(rendering.resource("/hang").cause, Some(Cause::RenderLimit));
    origin.ended("/hang").await;
}

#[tokio::test]
async fn requests_and_bytes_are_limited() {
    let script =
        "say('kept'); (async () => { for (let n = 0; n < 20; n++) await get('/data?' + n) })()";
    for (max_requests, max_bytes, limit) in
        [(5, 1 << 20, RenderLimit::Requests), (99, 5000, RenderLimit::Bytes)]
    {
        let origin =
            Origin::site([("/", page(script)), ("/data", Reply::text([b'x'; 1000]))]).await;
        let rig = Rig::with(|options, _| {
            (options.max_requests, options.max_bytes) = (max_requests, max_bytes);
        });
        let rendering = rig.render(origin.url("/")).await;
        assert_partial(&rendering, limit);
        assert_eq!(rendering.resource("?4").cause, None);
        assert_eq!(rendering.resource("?5").cause, Some(Cause::RenderLimit));
        assert_logs_match(&rendering, &[&origin]);
    }
}

#[tokio::test]
async fn the_dom_is_limited_in_size_and_not_in_depth() {
    let rig = Rig::with(|options, _| options.max_dom_bytes = 50_000);
    let rendering =
        rig.script("say('kept'); for (let n = 0; n < 100; n++) say('é'.repeat(1000))").await;
    assert_partial(&rendering, RenderLimit::Dom);
    assert!((49_990..=50_000).contains(&rendering.html.unwrap().len()));

    let deep = "let at = document.body; for (let n = 0; n < 500; n++) at = at.appendChild(document.createElement('div')); at.append('deep')";
    assert_eq!(rig.script(deep).await.lines(), ["deep"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_is_limited() {
    let rig = Rig::with(|options, _| options.max_memory = 128 << 20);
    let script = "say('kept'); const held = new Uint8Array(200 << 20).fill(1); for (;;) held[0]++";
    assert_partial(&rig.script(script).await, RenderLimit::Memory);
    assert_eq!(rig.script("say('next')").await.lines(), ["next"]);
}

#[tokio::test]
async fn waiting_for_the_hosts_pace_does_not_count() {
    let script = "Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map(n => get('/data?' + n))).then(all => say(all.join('')))";
    let origin = Origin::site([("/", page(script)), ("/data", Reply::text("x"))]).await;
    let rig = Rig::with(|options, fetch| {
        (options.timeout, fetch.max_rate) = (Duration::from_secs(6), Some(1.0));
    });
    let rendering = rig.render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["xxxxxxxx"]);
    assert!(rendering.record.total_ms > 6000 && rendering.record.waited_ms > 0);
    assert_eq!(rendering.postponed, None);
}

#[tokio::test]
async fn a_render_is_postponed_when_its_host_is_too_slow_or_too_busy() {
    let script = "say('kept'); for (let n = 0; n < 100; n++) get('/data?' + n)";
    let origin = Origin::site([("/", page(script)), ("/data", Reply::text("x"))]).await;
    let rig = Rig::with(|options, fetch| {
        (options.max_wait, fetch.max_rate) = (Duration::from_secs(1), Some(2.0));
    });
    let rendering = rig.render(origin.url("/")).await;
    assert_partial(&rendering, RenderLimit::Wait);
    assert!(rendering.postponed.is_some());

    let busy = Reply::status(429).header("retry-after", "7");
    let origin = Origin::site([("/", page("say('kept'); get('/busy')")), ("/busy", busy)]).await;
    let rendering = Rig::new().render(origin.url("/")).await;
    assert_partial(&rendering, RenderLimit::Wait);
    assert_eq!(rendering.postponed, Some(Duration::from_secs(7)));
}
