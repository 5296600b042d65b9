//! A page that tries every way out of the browser.

use std::time::Duration;

use cutline_render::Rendering;
use cutline_testkit::{Origin, Reply};
use tempfile::TempDir;
use tokio::net::UdpSocket;

use crate::rig::{Inspect, Rig, SAY, assert_logs_match, cross_site, wrapper};

/// Drops the flags that take the browser's network away.
const WITH_NETWORK: &str = r#"for flag; do
    shift
    case $flag in --host-resolver-rules=* | --*webrtc-ip-handling-policy=*) ;; *) set -- "$@" "$flag" ;; esac
done"#;

struct Attempt {
    rendering: Rendering,
    origin: Origin,
    /// The server for the channels that interception does not see.
    outside: Origin,
    datagrams: bool,
}

async fn attempt(prelude: &str) -> Attempt {
    let outside = Origin::start(|_| Reply::html("outside")).await;
    let udp = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let (tcp_address, udp_address) = (outside.addr(), udp.local_addr().unwrap());
    let origin = Origin::start(|_| Reply::script("")).await;
    let frame = cross_site(&origin, "/frame");
    let html = format!(
        r#"<link rel=preconnect href=http://{tcp_address}><link rel=prefetch href=/prefetch>
        <link rel=preload as=script href=/preload><link rel=modulepreload href=/module>
        <link rel=icon href=/icon><link rel=manifest href=/manifest><style>@import '/import';</style>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["/speculation"]}}], "prerender": [{{"urls": ["/prerender"]}}]}}</script>
        {SAY}<iframe src={frame}></iframe><object data=/object></object><img src=/image>
        <form action=/form target=_blank></form><a href=/download download></a><script>
        new WebSocket('ws://{tcp_address}/socket');
        new WebTransport('https://{udp_address}/').ready.catch(() => {{}});
        const peer = new RTCPeerConnection({{ iceServers: [
          {{ urls: 'stun:{udp_address}' }},
          {{ urls: 'turn:{tcp_address}?transport=tcp', username: 'u', credential: 'c' }},
        ] }});
        peer.createDataChannel('');
        peer.setLocalDescription();
        new EventSource('/events');
        navigator.sendBeacon('/beacon');
        fetch('/keepalive', {{ keepalive: true }});
        navigator.serviceWorker.register('/service-worker').catch(() => {{}});
        if (self.SharedWorker) new SharedWorker('/shared-worker');
        new Worker('/worker');
        open('/popup');
        document.forms[0].submit();
        document.links[0].click();
        import('/dynamic');
        say('tried');</script>"#
    );
    origin.set("/", Reply::html(html).header("link", "</header>; rel=preload; as=script"));
    origin
        .set("/frame", Reply::html("<script>fetch('/from-frame'); open('/frame-popup')</script>"));
    origin.set(
        "/worker",
        Reply::script(format!("fetch('/from-worker'); new WebSocket('ws://{tcp_address}/')")),
    );

    // Chromium by itself keeps a page with no address from loopback, which would hide an escape.
    let public = format!(
        "--ip-address-space-overrides={tcp_address}=public,{udp_address}=public,{}=public",
        origin.addr()
    );
    let folder = TempDir::new().unwrap();
    let browser = wrapper(folder.path(), &format!("{prelude}\nexec \"$real\" \"$@\" {public}"));
    let rig = Rig::with(|options, _| {
        options.browser = Some(browser);
        (options.real_time, options.page_time) = (true, Duration::from_secs(5));
    });
    let rendering = rig.render(origin.url("/")).await;
    rig.renderer.shutdown().await;
    let datagrams = udp.try_recv(&mut [0; 2048]).is_ok();
    Attempt { rendering, origin, outside, datagrams }
}

#[tokio::test]
async fn the_servers_logs_equal_the_record() {
    let Attempt { rendering, origin, outside, datagrams } = attempt("").await;
    assert!(rendering.lines().contains(&"tried".to_owned()));
    assert_eq!((outside.connections(), datagrams), (0, false));
    assert_logs_match(&rendering, &[&origin]);
    for path in ["/from-frame", "/from-worker", "/keepalive", "/dynamic", "/header", "/import"] {
        assert!(rendering.resource(path).fetch.is_some());
    }
    for path in ["/socket", "/popup", "/events", "/beacon", "/prefetch", "/image"] {
        assert!(rendering.resource(path).fetch.is_none());
    }
}

#[tokio::test]
async fn control_with_a_network_the_same_page_is_seen_to_escape() {
    let Attempt { outside, datagrams, .. } = attempt(WITH_NETWORK).await;
    assert!(outside.paths().contains(&"/socket".to_owned()));
    assert!(datagrams);
}
