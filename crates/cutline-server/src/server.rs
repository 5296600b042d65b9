//! The service, from its start to its stop.

use std::net::SocketAddr;

use cutline_core::Clients;
use tokio::net::{TcpListener, TcpSocket};

use crate::{ServerError, ServerOptions, connections, routes, service::Service, upkeep, webhooks};

/// A service that holds its address and its store, and is ready to [run](Self::run).
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    service: Service,
}

/// Steers a [`Server`] from elsewhere. The store stays locked until the last one is dropped.
#[derive(Clone)]
pub struct ServerHandle(Service);

impl Server {
    /// Opens the store, takes the address, and takes up the crawls that had not ended.
    pub async fn bind(options: ServerOptions) -> Result<Self, ServerError> {
        let wanted = options.listen;
        let service = Service::open(options).await?;
        let (listener, address) =
            listen(wanted).map_err(|error| ServerError::Listen(wanted, error))?;
        service.contend().await?;
        service.take_up_crawls().await?;
        Ok(Self { listener, address, service })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A way to change its clients and to stop it.
    pub fn handle(&self) -> ServerHandle {
        ServerHandle(self.service.clone())
    }

    /// Serves until it is stopped. Then it lets requests end, and saves its crawls to be resumed.
    pub async fn run(self) {
        let Self { listener, service, .. } = self;
        service.tasks.spawn(webhooks::deliver_all(service.clone()));
        upkeep::start(&service);
        connections::serve(listener, routes::router(&service), &service.stopping).await;
        service.tasks.close();
        service.tasks.wait().await;
        upkeep::finish(&service).await;
        service.platform.shutdown().await;
    }
}

impl ServerHandle {
    /// Replaces the clients. Crawls that are running go on under the new settings.
    pub fn set_clients(&self, clients: Clients) {
        self.0.set_clients(clients);
    }

    /// Asks the service to stop.
    pub fn stop(&self) {
        self.0.stopping.cancel();
    }
}

/// Listens with a backlog that takes a burst of connections.
fn listen(address: SocketAddr) -> std::io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let address = socket.local_addr()?;
    Ok((socket.listen(4096)?, address))
}
