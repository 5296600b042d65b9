//! The final state, as text and as a picture.

use cutline_core::Clients;
use cutline_testkit::{Origin, Reply};

use crate::rig::{Inspect, Rig, SAY, cross_site, page};

#[tokio::test]
async fn the_page_comes_from_the_bytes_already_fetched_cut_as_they_are() {
    let html = format!(
        "{SAY}<script>say('kept')</script>{}<script>say('lost')</script>",
        " ".repeat(9000)
    );
    let origin =
        Origin::site([("/", Reply::html(html).gzip().header("content-disposition", "attachment"))])
            .await;
    let rig = Rig::new().client(|client| client.limit = Some(cutline_core::ByteSize(4096)));
    assert_eq!(rig.render(origin.url("/")).await.lines(), ["kept"]);
    assert_eq!(origin.paths(), ["/robots.txt", "/"]);
}

#[tokio::test]
async fn raw_and_rendered_text_agree_on_the_encoding() {
    let cyrillic = b"<p>\xcf\xf0\xe8\xe2\xe5\xf2, \xec\xe8\xf0! \xdd\xf2\xee \xf2\xe5\xea\xf1\xf2";
    let rig = Rig::new();
    for (content_type, body) in [
        ("text/html; charset=windows-1251", "\u{feff}<p>Привет, мир! Это текст".as_bytes()),
        ("text/html; charset=windows-1251", cyrillic),
        ("text/html", cyrillic),
        ("text/html", "<p>Привет, мир! Это текст".as_bytes()),
    ] {
        let origin = Origin::site([("/", Reply::new(content_type, body))]).await;
        assert_eq!(rig.render(origin.url("/")).await.lines(), ["Привет, мир! Это текст"]);
    }
}

#[tokio::test]
async fn shadow_roots_and_slots_are_flattened() {
    let html = "<x-card><p slot=b>second</p><p slot=a>first</p><p>in no slot</p></x-card>
        <div><template shadowrootmode=closed><p>declared</p></template></div>
        <template><p>inert</p></template><noscript><p>no script</p></noscript>
        <script>document.querySelector('x-card').attachShadow({ mode: 'closed' }).innerHTML =
          '<slot name=a></slot><slot name=b></slot><slot name=c><p>fallback</p></slot><a href=/in>link</a>'
        </script>";
    let origin = Origin::site([("/", Reply::html(html))]).await;
    let rendering = Rig::new().render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["first", "second", "fallback", "link", "declared"]);
    assert_eq!(rendering.document().links[0].url, origin.url("/in").as_str());
}

#[tokio::test]
async fn a_frame_gives_its_content_and_links_but_not_its_metadata() {
    let frame = "<title>Frame</title><meta name=description content=framed><base href=/base/>
        <link rel=canonical href=/other><body><meta name=robots content=nofollow>
        <script type=application/ld+json>{\"@type\": \"Event\"}</script>
        <p><a href=next>framed</a></p><iframe srcdoc='<p><a href=deep>nested</a>'></iframe>";
    let other = Origin::site([
        ("/frame", Reply::html(frame)),
        ("/private", Reply::html("<meta name=robots content=noindex>private")),
        ("/embed", Reply::html("embedded").header("x-robots-tag", "noindex, indexifembedded")),
        ("/denied", Reply::html("denied").header("x-frame-options", "deny")),
        ("/missing", Reply::html("missing").with_status(404)),
    ])
    .await;
    let frames = ["/frame", "/private", "/embed", "/denied", "/missing"]
        .map(|path| format!("<iframe src={}></iframe>", cross_site(&other, path)));
    let html = format!("<p>before</p>{}<p><a href=own>after</a>", frames.concat());
    let origin = Origin::site([("/", Reply::html(html))]).await;

    let rendering = Rig::new().render(origin.url("/")).await;
    assert_eq!(rendering.lines(), ["before", "framed", "nested", "embedded", "after"]);
    let document = rendering.document();
    let links: Vec<_> =
        document.links.iter().map(|link| link.url.parse::<url::Url>().unwrap()).collect();
    for link in
        [cross_site(&other, "/base/next"), cross_site(&other, "/base/deep"), origin.url("/own")]
    {
        assert!(links.contains(&link), "{link} in {links:?}");
    }
    assert_eq!((document.title, document.description, document.canonical), (None, None, None));
    assert!(document.robots.is_empty() && document.structured_data.is_empty());
}

#[tokio::test]
async fn the_frames_of_a_frameset_are_the_page() {
    let origin = Origin::site([
        ("/", Reply::html("<frameset cols=*,*><frame src=/a><frame src=/b></frameset>")),
        ("/a", Reply::html("left")),
        ("/b", page("say('right')")),
    ])
    .await;
    assert_eq!(Rig::new().render(origin.url("/")).await.lines(), ["left", "right"]);
}

#[tokio::test]
async fn text_stays_text_when_the_html_is_read_back() {
    let script = r#"
        const data = document.head.appendChild(document.createElement('script'));
        data.type = 'application/ld+json';
        data.textContent = JSON.stringify({ '@type': 'Book', name: '\x3c/script>\x3c!-- \x3cscript>' });
        document.title = '</title> &amp;';
        document.body.title = '"><a href=/forged>';
        say('<a href=/forged>&lt; \ud83d');
        history.pushState(null, '', '/moved/here');"#;
    let rendering = Rig::new().script(script).await;
    assert_eq!(rendering.lines(), ["<a href=/forged>&lt; \u{fffd}"]);
    let document = rendering.document();
    assert_eq!(document.title.unwrap(), "</title> &amp;");
    assert_eq!(document.structured_data[0].data["name"], "</script><!-- <script>");
    assert!(document.links.is_empty());
    assert_eq!((rendering.url.path(), rendering.redirect), ("/moved/here", None));
}

#[tokio::test]
async fn the_page_sees_the_clients_screen_and_user_agent() {
    let html = format!(
        "<meta name=viewport content='width=device-width'>{SAY}<script>
        say(`${{innerWidth}}x${{innerHeight}} ${{matchMedia('(pointer: coarse)').matches}}`);
        say(navigator.userAgent)</script>"
    );
    let origin = Origin::site([("/", Reply::html(html))]).await;
    let mut rig = Rig::new();
    for (name, screen) in [("googlebot", "412x732 true"), ("googlebot-desktop", "1024x1024 false")]
    {
        rig.client = Clients::built_in().get(name).unwrap();
        assert_eq!(rig.render(origin.url("/")).await.lines(), [screen, &rig.client.user_agent]);
    }
}

#[tokio::test]
async fn a_screenshot_shows_the_whole_final_page() {
    let script = "setTimeout(() => document.body.style = 'margin: 0; height: 3000px', 1000)";
    let origin = Origin::site([("/", page(script))]).await;
    let rig = Rig::new();
    let mut job = rig.job(origin.url("/")).await;
    assert_eq!(rig.renderer.render(job.clone()).await.screenshot, None);
    job.screenshot = true;
    let png = rig.renderer.render(job).await.screenshot.unwrap();
    assert!(png.starts_with(b"\x89PNG"));
    assert_eq!(png[16..24], [rig.client.viewport.width, 3000].map(u32::to_be_bytes).concat());
}
