//! What a page asks for, and what it gets.

use cutline_core::ByteSize;
use cutline_core::record::{Cause, ResourceState, Truncation};
use cutline_fetch::Reach;
use cutline_render::digest;
use cutline_testkit::{Origin, Reply};

use crate::rig::{Inspect, Rig, SAY, assert_logs_match, cross_site, page};

/// A script that says `kept` within 4 KiB, and `lost` past them.
fn oversized(say: &str) -> Reply {
    Reply::script(format!("{say}('kept'); // {}\n{say}('lost')", "x".repeat(9000)))
}

#[tokio::test]
async fn frames_and_workers_keep_to_robots_txt_the_limit_and_the_user_agent() {
    let robots = ("/robots.txt", Reply::text("User-agent: *\nDisallow: /forbidden"));
    let forbidden = ("/forbidden.js", Reply::script("(self.say ?? postMessage)('forbidden')"));
    let frame = format!("{SAY}<script src=/forbidden.js></script><script src=/big.js></script>");
    let other = Origin::site([
        robots.clone(),
        forbidden.clone(),
        ("/frame", Reply::html(frame)),
        ("/big.js", oversized("say")),
    ])
    .await;
    let html = format!(
        "{SAY}<iframe src={}></iframe><script>new Worker('/worker.js').onmessage = event => say(event.data)</script>",
        cross_site(&other, "/frame"),
    );
    let worker = "try { importScripts('/forbidden.js') } catch {} importScripts('/big.js'); postMessage(navigator.userAgent)";
    let origin = Origin::site([
        robots,
        forbidden,
        ("/", Reply::html(html)),
        ("/worker.js", Reply::script(worker)),
        ("/big.js", oversized("postMessage")),
    ])
    .await;

    let rig = Rig::new().client(|client| client.limit = Some(ByteSize(4096)));
    let rendering = rig.render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["kept", "kept", &rig.client.user_agent]);
    for root in [origin.url("/"), cross_site(&other, "/")] {
        let forbidden = rendering.resource(&format!("{root}forbidden.js"));
        assert_eq!(
            (forbidden.state, forbidden.cause),
            (ResourceState::Blocked, Some(Cause::Robots))
        );
        let big = rendering.resource(&format!("{root}big.js")).fetch.as_ref().unwrap();
        assert_eq!(
            (big.truncated, big.header_bytes + big.body_bytes),
            (Some(Truncation::Length), 4096)
        );
    }
    assert_logs_match(&rendering, &[&origin, &other]);
    for seen in origin.log().iter().chain(&other.log()) {
        assert_eq!(seen.header("user-agent"), Some(&*rig.client.user_agent));
        assert_eq!(seen.header("sec-ch-ua"), None);
    }
}

#[tokio::test]
async fn a_cut_style_sheet_is_handed_over_cut_unless_the_job_lifts_the_limit() {
    let css = format!("body {{ order: 1 }} /* {} */ body {{ order: 2 }}", "x".repeat(9000));
    let html = format!(
        "<link rel=stylesheet href=/a.css>{SAY}<script>say(getComputedStyle(document.body).order)</script>"
    );
    let origin =
        Origin::site([("/", Reply::html(html)), ("/a.css", Reply::new("text/css", &css))]).await;
    let rig = Rig::new().client(|client| client.limit = Some(ByteSize(4096)));
    let mut job = rig.job(origin.url("/")).await;
    assert_eq!(rig.renderer.render(job.clone()).await.lines(), ["1"]);
    job.limit = Some(1 << 20);
    let whole = rig.renderer.render(job).await;
    assert_eq!(whole.lines(), ["2"]);
    assert_eq!(whole.resource("/a.css").digest, Some(digest(css.as_bytes())));
}

#[tokio::test]
async fn scripts_come_from_the_cache_unless_the_job_is_cold() {
    let html = format!("{SAY}<script src=/app.js></script>");
    let app = Reply::script("get('/data').then(say)");
    let origin =
        Origin::site([("/", Reply::html(html)), ("/app.js", app), ("/data", Reply::text("data"))])
            .await;
    let rig = Rig::new();
    let mut job = rig.job(origin.url("/")).await;
    for (cold, cached) in [(false, false), (false, true), (true, false)] {
        job.cold = cold;
        let rendering = rig.renderer.render(job.clone()).await;
        assert_eq!(rendering.lines(), ["data"]);
        assert_eq!(
            (rendering.resource("/app.js").cached, rendering.resource("/data").cached),
            (cached, false)
        );
    }
    assert_eq!(origin.paths().iter().filter(|path| *path == "/app.js").count(), 2);
}

#[tokio::test]
async fn xhr_and_fetch_work_with_post() {
    let script = "
        const waiting = new XMLHttpRequest();
        waiting.open('POST', '/sync', false);
        waiting.send('sync');
        say(waiting.responseText);
        get('/post', { method: 'POST', headers: { 'x-token': 't' }, body: new Blob([new Uint8Array([0, 255]), 'é']) }).then(say);";
    let origin = Origin::start(move |seen| match &*seen.path {
        "/" => page(script),
        "/sync" => Reply::text("sync").with_status(500),
        _ => Reply::text(format!(
            "{} {:?} {:?}",
            seen.method,
            seen.header("x-token"),
            &seen.body[..]
        )),
    })
    .await;
    let rendering = Rig::new().render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["sync", r#"POST Some("t") [0, 255, 195, 169]"#]);
    assert_eq!(
        [&rendering.resource("/sync").kind, &rendering.resource("/post").kind],
        ["xhr", "fetch"]
    );
    assert_logs_match(&rendering, &[&origin]);
}

#[tokio::test]
async fn cors_is_enforced_on_every_hop() {
    let open = Reply::text("open")
        .header("access-control-allow-origin", "*")
        .header("access-control-allow-headers", "*");
    let other = Origin::site([("/open", open), ("/closed", Reply::text("closed"))]).await;
    let (open, closed) = (cross_site(&other, "/open"), cross_site(&other, "/closed"));
    let script = format!(
        "(async () => {{
          const json = {{ method: 'POST', headers: {{ 'content-type': 'application/json' }}, body: '1' }};
          for (const [url, options] of [['{open}'], ['{closed}'], ['{open}', json], ['{closed}', json], ['/to-open'], ['/to-closed']]) {{
            say(await get(url, options));
          }}
        }})()"
    );
    let origin = Origin::site([
        ("/", page(&script)),
        ("/to-open", Reply::redirect(302, &open)),
        ("/to-closed", Reply::redirect(302, &closed)),
    ])
    .await;
    let rendering = Rig::new().render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["open", "failed", "open", "failed", "open", "failed"]);
    assert_logs_match(&rendering, &[&origin, &other]);
    assert_eq!(other.log().iter().filter(|seen| seen.method == "POST").count(), 1);
    assert!(rendering.record.console[0].text.contains("CORS"));
}

#[tokio::test]
async fn each_hop_of_a_resource_is_checked() {
    let origin = Origin::start(|seen| match &*seen.path {
        "/" => page("get('/to-forbidden').then(say); get('/hop').then(say)"),
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /forbidden"),
        "/to-forbidden" => Reply::redirect(301, "/forbidden"),
        path => Reply::redirect(302, format!("{path}p")),
    })
    .await;
    let rendering =
        Rig::new().client(|client| client.max_redirects = 2).render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["failed", "failed"]);
    assert_eq!(rendering.resource("/forbidden").cause, Some(Cause::Robots));
    assert_eq!(rendering.resource("/hopppp").cause, Some(Cause::TooManyRedirects));
    assert_logs_match(&rendering, &[&origin]);
}

#[tokio::test]
async fn a_public_page_reaches_no_private_address() {
    let private = Origin::start(|_| Reply::text("private")).await;
    let (data, frame) = (private.url("/data"), private.url("/frame"));
    let html =
        format!("{SAY}<iframe src={frame}></iframe><script>get('{data}').then(say)</script>");
    let origin = Origin::site([("/", Reply::html(html))]).await;
    let rig = Rig::new();
    let mut job = rig.job(origin.url("/")).await;
    job.response.reach = Reach::public();
    let rendering = rig.renderer.render(job).await;
    assert_eq!(rendering.lines(), ["failed"]);
    for path in ["/data", "/frame"] {
        assert_eq!(rendering.resource(path).cause, Some(Cause::PrivateAddress));
    }
    assert_eq!(private.connections(), 0);
}

#[tokio::test]
async fn a_render_does_no_harm_and_asks_for_no_media() {
    let html = format!(
        "<style>@font-face {{ font-family: f; src: url(/font) }} body {{ font-family: f; background: url(/back) }}</style>
        {SAY}text<img src=/image><img src=/image><video src=/video autoplay></video>
        <script src=http://www.google-analytics.com/analytics.js></script><script>
        for (const method of ['PUT', 'PATCH', 'DELETE']) get('/' + method, {{ method }});
        get('http://localhost:' + location.port + '/elsewhere', {{ method: 'DELETE' }});
        navigator.sendBeacon('/beacon');
        document.body.offsetWidth;</script>"
    );
    let origin = Origin::site([("/", Reply::html(html))]).await;
    // Were the tracker not skipped, it would be asked of this server.
    let tracker = cutline_fetch::Mapping::origin(
        "http://www.google-analytics.com".parse().unwrap(),
        origin.url("/"),
    );
    let rendering =
        Rig::with(|_, fetch| fetch.mappings.push(tracker)).render(origin.url("/")).await;
    for (cause, paths) in [
        (Cause::ResourceKind, &["/font", "/back", "/image", "/video"][..]),
        (Cause::UnsafeMethod, &["/PUT", "/PATCH", "/DELETE", "/elsewhere"]),
        (Cause::Tracker, &["/beacon", "/analytics.js"]),
    ] {
        for resource in paths.iter().map(|path| rendering.resource(path)) {
            assert_eq!(
                (resource.state, resource.cause),
                (ResourceState::Skipped, Some(cause)),
                "{resource:?}"
            );
        }
    }
    assert_eq!(origin.paths(), ["/robots.txt", "/"]);

    origin.set("/", page("navigator.sendBeacon('/beacon'); get('/after')"));
    let rendering =
        Rig::with(|options, _| options.skip_trackers = false).render(origin.url("/")).await;
    assert_eq!(rendering.resource("/beacon").state, ResourceState::Fetched);
}

#[tokio::test]
async fn permissions_and_service_workers_are_declined() {
    let script = "(async () => {
        say(await navigator.serviceWorker.register('/sw.js').catch(String));
        say((await navigator.permissions.query({ name: 'geolocation' })).state);
        say(document.createElement('canvas').getContext('webgl') + ' ' + open('/popup'));
        })()";
    let rendering = Rig::new().script(script).await;
    assert_eq!(rendering.lines(), ["Error: Rejected", "denied", "null null"]);
    assert_eq!(rendering.resource("/popup").state, ResourceState::Skipped);
}

#[tokio::test]
async fn a_body_that_the_browser_does_not_show_is_not_sent_as_an_empty_one() {
    let script = "
        const post = (to, body) => fetch(to, { method: 'POST', duplex: 'half', body }).then(() => say('sent'), () => say('failed'));
        post('/stream', new Blob(['tea']).stream()).then(() => post('/empty', '')).then(() => post('/blob', new Blob([])));";
    let origin = Origin::site([("/", page(script))]).await;
    let rendering = Rig::new().render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["failed", "sent", "sent"]);
    assert_eq!(rendering.resource("/stream").cause, Some(Cause::ResourceKind));
    assert_logs_match(&rendering, &[&origin]);
}
