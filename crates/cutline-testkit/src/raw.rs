//! A server for broken HTTP.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use url::Url;

use crate::serve::listen;

/// A server that reads one request's head, writes exact bytes and closes. It stops when dropped.
pub struct RawOrigin {
    addr: SocketAddr,
    heads: Arc<Mutex<Vec<String>>>,
    _listener: JoinSet<()>,
}

impl RawOrigin {
    /// Serves what `handler` returns for each request's head.
    pub async fn start(handler: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a free port");
        let addr = listener.local_addr().expect("a bound address");
        let heads = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((handler, Arc::clone(&heads)));
        let _listener = listen(listener, move |stream| {
            let shared = Arc::clone(&shared);
            async move {
                let (handler, heads) = &*shared;
                let mut stream = BufReader::new(stream);
                let mut head = String::new();
                while !head.ends_with("\r\n\r\n") {
                    let Ok(1..) = stream.read_line(&mut head).await else { return };
                }
                heads.lock().push(head.clone());
                // The client may rightly hang up on what it is sent.
                let _ = stream.write_all(&handler(&head)).await;
            }
        });
        Self { addr, heads, _listener }
    }

    /// The address it listens on.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// The URL of `path`, which starts with a slash.
    pub fn url(&self, path: &str) -> Url {
        Url::parse(&format!("http://{}{path}", self.addr)).expect("a valid path")
    }

    /// The head of every request so far, exactly as it arrived.
    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().clone()
    }

    /// The target of every request so far.
    pub fn paths(&self) -> Vec<String> {
        self.heads.lock().iter().filter_map(|head| Some(head.split(' ').nth(1)?.into())).collect()
    }
}
