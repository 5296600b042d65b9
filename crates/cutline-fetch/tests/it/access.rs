//! The address guard, credentials and proxies.

use std::net::Ipv6Addr;

use cutline_core::record::Cause;
use cutline_fetch::OriginHeaders;
use cutline_testkit::{Protocols, RawOrigin, Reply};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use super::*;

/// `me:p@ss`, as a proxy gets it.
const BASIC: &str = "Proxy-Authorization: Basic bWU6cEBzcw==";

#[tokio::test]
async fn a_target_leads_to_its_own_address_and_no_other() {
    let same = Origin::start(|_| Reply::html("")).await;
    let other = Origin::builder().ip(Ipv6Addr::LOCALHOST.into()).start(|_| Reply::html("")).await;
    let routes = [
        ("/same", Reply::redirect(302, same.url("/"))),
        ("/other", Reply::redirect(302, other.url("/"))),
    ];
    let target = Origin::site(routes).await;
    assert_eq!(get(target.url("/same")).await.unwrap().url, same.url("/"));
    let failure = fetcher(|_| {}).fetch(polite(target.url("/other"))).await.unwrap_err();
    assert_eq!((failure.cause, failure.url), (Cause::PrivateAddress, other.url("/")));
    assert_eq!(other.connections(), 0);

    let allowing = fetcher(|options| options.allow_net.push("::1/128".parse().unwrap()));
    assert_eq!(allowing.fetch(request(target.url("/other"))).await.unwrap().status, 200);
}

#[tokio::test]
async fn a_public_request_reaches_loopback_by_no_spelling() {
    let origin = Origin::start(|_| Reply::html("")).await;
    let fetcher = fetcher(|_| {});
    fetcher.fetch(request(origin.url("/"))).await.unwrap();
    for host in
        ["127.0.0.1", "localhost", "a.localhost.", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
    {
        let url = url(&format!("http://{host}:{}/", origin.addr().port()));
        let failure =
            fetcher.fetch(Request::new(url, client(|_| {}), Reach::public())).await.unwrap_err();
        assert_eq!(failure.cause, Cause::PrivateAddress, "{host}");
    }
    assert_eq!(origin.log().len(), 1);
}

#[tokio::test]
async fn credentials_go_to_their_origin_and_nowhere_else() {
    let other = Origin::start(|_| Reply::html("")).await;
    let routes =
        [("/in", Reply::redirect(302, "/page")), ("/out", Reply::redirect(302, other.url("/")))];
    let home = Origin::site(routes).await;
    let headers =
        [("authorization", "Basic secret"), ("x-key", "secret"), ("cookie", "session=secret")];
    let headers = headers
        .iter()
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect();
    let fetcher =
        fetcher(|options| options.credentials.push(OriginHeaders::new(&home.url("/any"), headers)));

    for path in ["/in", "/out"] {
        let request = with_header(polite(home.url(path)), "cookie", "own=secret");
        let response = fetcher.fetch(request.clone()).await.unwrap();
        assert!(!format!("{fetcher:?} {request:?} {response:?}").contains("secret"));
    }
    assert!(home.log().iter().all(|seen| seen.header("x-key") == Some("secret")));
    assert_eq!(home.log()[2].header("cookie"), Some("own=secret; session=secret"));
    assert_eq!(other.paths(), ["/robots.txt", "/"]);
    assert!(!format!("{:?}", other.log()).contains("secret"));
}

#[tokio::test]
async fn a_proxy_is_given_the_whole_url_and_the_guard_still_holds() {
    let origin = Origin::start(|_| Reply::html("direct")).await;
    let proxy = RawOrigin::start(|head| match head.contains(BASIC) {
        true => "HTTP/1.1 200 OK\r\n\r\nrelayed".into(),
        false => "HTTP/1.1 407 Who\r\n\r\n".into(),
    })
    .await;
    let through = |user: &str, no_proxy: &str| {
        fetcher(|options| {
            options.proxy = Some(url(&format!("http://{user}{}", proxy.addr())));
            options.no_proxy.push(no_proxy.to_owned());
        })
    };
    let page = url(&format!("http://shop.localhost:{}/a?b", origin.addr().port()));

    let fetcher = through("me:p%40ss@", "op.localhost");
    let response = fetcher.fetch(request(page.clone())).await.unwrap();
    assert_eq!((&response.body[..], proxy.paths()), (&b"relayed"[..], vec![page.to_string()]));
    assert_eq!(fetcher.host_states()[0].host, "shop.localhost");
    assert!(!format!("{fetcher:?} {response:?}").contains("40ss"));
    let public = with(request(page.clone()), |request| request.reach = Reach::public());
    assert_eq!(fetcher.fetch(public).await.unwrap_err().cause, Cause::PrivateAddress);

    let failure = through("", "").fetch(request(page.clone())).await.unwrap_err();
    assert_eq!(failure.message, "the proxy answered 407 Proxy Authentication Required");
    assert_eq!(through("", ".localhost").fetch(request(page)).await.unwrap().body, "direct");
}

#[tokio::test]
async fn https_goes_through_a_tunnel() {
    let origin = Origin::builder().tls(Protocols::Both).start(|_| Reply::html("inside")).await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = url(&format!("http://me:p%40ss@{}", listener.local_addr().unwrap()));
    let address = origin.addr();
    let connect = tokio::spawn(async move {
        let (mut client, mut head) =
            (BufReader::new(listener.accept().await.unwrap().0), String::new());
        while client.read_line(&mut head).await.unwrap() > 2 {}
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await.unwrap();
        let mut server = TcpStream::connect(address).await.unwrap();
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut server).await });
        head
    });
    let fetcher = trusting(&origin, |options| options.proxy = Some(proxy));
    assert_eq!(fetcher.fetch(request(origin.url("/"))).await.unwrap().body, "inside");
    let head = connect.await.unwrap();
    assert!(
        head.starts_with(&format!("CONNECT {address} HTTP/1.1")) && head.contains(BASIC),
        "{head}"
    );
    assert_eq!(origin.log()[0].header("proxy-authorization"), None);
}
