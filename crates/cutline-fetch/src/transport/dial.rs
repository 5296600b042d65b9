//! TCP connections, falling back across a host's addresses as RFC 8305 describes.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use cutline_core::record::Cause;
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::{sleep, timeout},
};

use crate::failure::Fault;

/// How long an address is tried alone before the next joins it.
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_AT_ONCE: usize = 2;
const MAX_ADDRESSES: usize = 6;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A stream of bytes: TCP, TLS over it, or a tunnel.
pub(super) type Socket = Box<dyn Io>;

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// Connects to the first of `addresses` that answers.
pub(super) async fn dial(addresses: &[IpAddr], port: u16) -> Result<(Socket, IpAddr), Fault> {
    let mut untried = interleaved(addresses).into_iter().take(MAX_ADDRESSES);
    let mut attempts = FuturesUnordered::new();
    let mut first_error = None;
    loop {
        if attempts.len() < MAX_AT_ONCE {
            attempts.extend(untried.next().map(|address| attempt(SocketAddr::new(address, port))));
        }
        tokio::select! {
            ended = attempts.next() => match ended {
                Some((address, Ok(stream))) => return Ok((Box::new(stream), address.ip())),
                Some((address, Err(error))) => {
                    first_error.get_or_insert_with(|| format!("cannot connect to {address}: {error}"));
                }
                None => return Err(Fault::passing(Cause::Connect, first_error.unwrap_or_default())),
            },
            () = sleep(HEAD_START), if untried.len() > 0 => {}
        }
    }
}

async fn attempt(address: SocketAddr) -> (SocketAddr, io::Result<TcpStream>) {
    let stream = timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await;
    let stream = stream.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
    (address, stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream)))
}

/// The resolver's order within each family, with the families taking turns.
fn interleaved(addresses: &[IpAddr]) -> Vec<IpAddr> {
    let mut seen = [0, 0];
    let mut ranked: Vec<_> = (addresses.iter())
        .map(|&address| {
            let rank = &mut seen[usize::from(address.is_ipv6())];
            *rank += 1;
            (*rank, address)
        })
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, address)| address).collect()
}
