//! Turns connections into [`Seen`] requests, and [`Reply`]s into bytes.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use http::{Method, Request, Response, header};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, sleep_until};

use crate::journal::{InFlight, SharedJournal};
use crate::tls::Tls;
use crate::workers::Workers;
use crate::{Ending, Reply, Seen};

type Body = UnsyncBoxBody<Bytes, Infallible>;

pub(crate) struct Server {
    pub(crate) handler: Box<dyn Fn(&Seen) -> Reply + Send + Sync>,
    pub(crate) routes: Mutex<HashMap<String, Reply>>,
    pub(crate) workers: Option<Workers>,
    pub(crate) tls: Option<Tls>,
    pub(crate) journal: SharedJournal,
}

/// Runs `serve` for each connection. Dropping the set closes the listener and all of them.
pub(crate) fn listen<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    serve: impl Fn(TcpStream) -> F + Send + 'static,
) -> JoinSet<()> {
    let mut task = JoinSet::new();
    task.spawn(async move {
        let mut connections = JoinSet::new();
        loop {
            if let Ok((stream, _)) = listener.accept().await {
                let _ = stream.set_nodelay(true);
                connections.spawn(serve(stream));
            }
            while connections.try_join_next().is_some() {}
        }
    });
    task
}

impl Server {
    pub(crate) async fn accept(self: Arc<Self>, stream: TcpStream) {
        self.journal.send_modify(|journal| journal.connections += 1);
        match &self.tls {
            None => self.speak(stream).await,
            Some(tls) => {
                if let Ok(stream) = tls.acceptor.accept(stream).await {
                    self.speak(stream).await;
                }
            }
        }
    }

    async fn speak(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite + Unpin + 'static) {
        let service = service_fn(|request| Arc::clone(&self).answer(request));
        let http = auto::Builder::new(TokioExecutor::new());
        // A client that leaves early is no fault of the server; the journal records it.
        let _ = http.serve_connection(TokioIo::new(stream), service).await;
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> hyper::Result<Response<Body>> {
        let seen = read(request).await?;
        let flight = InFlight::begin(Arc::clone(&self.journal), seen.clone());
        let mut reply = self.route(&seen.path).unwrap_or_else(|| (self.handler)(&seen));
        if let Some(workers) = &self.workers {
            sleep_until(workers.book()).await;
        }
        if reply.hang {
            std::future::pending::<()>().await;
        }
        if !reply.delay.is_zero() {
            sleep(reply.delay).await;
        }
        flight.answered(reply.status.as_u16());
        if seen.method == Method::HEAD {
            flight.end(Ending::Complete);
        }
        let (status, headers) = (reply.status, std::mem::take(&mut reply.headers));
        let mut response = Response::new(body(reply, flight));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    fn route(&self, path: &str) -> Option<Reply> {
        let routes = self.routes.lock();
        routes.get(path).or_else(|| routes.get(path.split_once('?')?.0)).cloned()
    }
}

async fn read(request: Request<Incoming>) -> hyper::Result<Seen> {
    let at = Instant::now();
    let (http::request::Parts { method, uri, version, mut headers, .. }, body) =
        request.into_parts();
    if let Some(host) = uri.authority().and_then(|host| host.as_str().parse().ok()) {
        headers.entry(header::HOST).or_insert(host);
    }
    let path = uri.path_and_query().map(ToString::to_string).unwrap_or_default();
    Ok(Seen { method, path, headers, body: body.collect().await?.to_bytes(), version, at })
}

/// An exchange ends just before its last byte leaves, so that a client's next request can never
/// be counted as overlapping it.
fn body(reply: Reply, flight: InFlight) -> Body {
    let Reply { body, endless, mut chunks, drip, .. } = reply;
    if body.is_empty() || (!endless && chunks.is_empty() && drip.is_zero()) {
        flight.sent(body.len());
        flight.end(Ending::Complete);
        return Full::new(body).boxed_unsync();
    }
    if chunks.is_empty() {
        chunks.push(if drip.is_zero() { body.len() } else { 1 });
    }
    let state = (body.clone(), body, chunks.into_iter().cycle(), flight);
    let pieces = futures_util::stream::unfold(state, move |state| async move {
        let (mut rest, whole, mut sizes, flight) = state;
        if rest.is_empty() {
            rest = endless.then(|| whole.clone())?;
        }
        // Pausing makes hyper flush, so that each piece is a write of its own.
        if drip.is_zero() {
            tokio::task::yield_now().await;
        } else {
            sleep(drip).await;
        }
        let piece = rest.split_to(sizes.next()?.min(rest.len()));
        flight.sent(piece.len());
        if rest.is_empty() && !endless {
            flight.end(Ending::Complete);
        }
        Some((Ok(Frame::data(piece)), (rest, whole, sizes, flight)))
    });
    StreamBody::new(pieces).boxed_unsync()
}
