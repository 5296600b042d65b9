//! The measurements that other crates' tests lean on.

use std::time::Duration;

use cutline_testkit::{Ending, Origin, Reply};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

async fn ask(origin: &Origin, path: &str) -> TcpStream {
    let mut stream = TcpStream::connect(origin.addr()).await.unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

#[tokio::test]
async fn chunks_have_the_sizes_asked_for() {
    let origin = Origin::site([("/", Reply::text("abcdefg").chunks([1, 3]))]).await;
    let mut answer = String::new();
    ask(&origin, "/?q").await.read_to_string(&mut answer).await.unwrap();
    assert!(answer.ends_with("1\r\na\r\n3\r\nbcd\r\n1\r\ne\r\n2\r\nfg\r\n0\r\n\r\n"), "{answer}");
    let exchange = origin.ended("/?q").await;
    assert_eq!((exchange.ending, exchange.bytes_sent), (Some(Ending::Complete), 7));
}

#[tokio::test]
async fn a_client_that_leaves_is_seen_to() {
    let endless = Reply::endless("text/plain", [b'x'; 1000]);
    let origin = Origin::site([("/endless", endless), ("/hang", Reply::hang())]).await;
    ask(&origin, "/endless").await.read_exact(&mut [0; 5000]).await.unwrap();
    let exchange = origin.ended("/endless").await;
    assert_eq!(exchange.ending, Some(Ending::ClosedByClient));
    assert!(exchange.bytes_sent >= 5000);

    let stream = ask(&origin, "/hang").await;
    origin.requested("/hang").await;
    drop(stream);
    let exchange = origin.ended("/hang").await;
    assert_eq!((exchange.ending, exchange.status), (Some(Ending::ClosedByClient), None));
    assert_eq!((origin.connections(), origin.peak_in_flight()), (2, 1));
}

#[tokio::test]
async fn requests_queue_for_a_worker() {
    let service = Duration::from_millis(20);
    let origin = Origin::builder().workers(1, service).start(|_| Reply::status(204)).await;
    let _streams = (ask(&origin, "/a").await, ask(&origin, "/b").await);
    let both = [origin.ended("/a").await, origin.ended("/b").await];
    let first_asked = both.iter().map(|one| one.seen.at).min().unwrap();
    let last_answered = both.iter().map(|one| one.seen.at + one.latency.unwrap()).max().unwrap();
    assert!(last_answered - first_asked >= 2 * service);
    assert_eq!(both.map(|one| one.status), [Some(204); 2]);
}

#[test]
fn nats_servers_form_a_cluster_and_come_back() {
    let mut nats = cutline_testkit::Nats::start(3);
    let address = nats.urls()[1].replace("nats://", "");
    let is_up = || std::net::TcpStream::connect(&address).is_ok();
    nats.kill(1);
    assert!(!is_up());
    nats.restart(1);
    assert!(is_up());
}
