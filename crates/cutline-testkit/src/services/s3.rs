//! A private S3 server: moto, which keeps its objects in memory, behind a relay that can go away.

use std::net::Ipv4Addr;
use std::process::Command;
use std::thread::{self, JoinHandle};

use rustix::process::Signal;
use tempfile::TempDir;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

use super::process::{Port, Process};

/// An S3 server with one empty bucket.
#[derive(Debug)]
pub struct S3 {
    /// The relay ends when the sender is dropped.
    relay: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    _moto: Process,
    front: Port,
    back: Port,
    _dir: TempDir,
}

impl S3 {
    /// The secret key in its settings, which no output may show.
    pub const SECRET: &str = "s3-s3cret";

    /// Starts one, and waits until it answers.
    pub fn start() -> Self {
        let (front, back, dir) =
            (Port::free(), Port::free(), tempfile::tempdir().expect("a folder"));
        let mut command = Command::new("moto_server");
        command.args(["-H", "127.0.0.1", "-p", &back.number.to_string()]);
        let mut moto = Process::spawn(&mut command, &dir.path().join("log"), Signal::KILL);
        moto.wait_until(|_| back.ask("PUT", "/cutline").is_some());
        let mut server = Self { relay: None, _moto: moto, front, back, _dir: dir };
        server.restart();
        server
    }

    /// A place for an archive in its bucket.
    pub fn url(&self) -> String {
        "s3://cutline/archive".to_owned()
    }

    /// The `AWS_*` variables that lead a client to it.
    pub fn settings(&self) -> Vec<(String, String)> {
        let settings = [
            ("AWS_ENDPOINT_URL", &*format!("http://127.0.0.1:{}", self.front.number)),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", "cutline"),
            ("AWS_SECRET_ACCESS_KEY", Self::SECRET),
        ];
        settings.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }

    /// Breaks its connections and refuses new ones. Its objects are kept.
    pub fn kill(&mut self) {
        if let Some((stop, thread)) = self.relay.take() {
            drop(stop);
            thread.join().expect("the relay does not panic");
        }
    }

    /// Brings it back, on the same port.
    pub fn restart(&mut self) {
        self.kill();
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, self.front.number));
        let (listener, back) = (listener.expect("its own port"), self.back.number);
        listener.set_nonblocking(true).expect("a socket");
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build();
            runtime.expect("a runtime").block_on(async {
                tokio::spawn(relay(TcpListener::from_std(listener).expect("a socket"), back));
                let _ = stopped.await;
            });
        });
        self.relay = Some((stop, thread));
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        self.kill();
    }
}

async fn relay(listener: TcpListener, back: u16) {
    while let Ok((mut client, _)) = listener.accept().await {
        tokio::spawn(async move {
            let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, back)).await?;
            client.set_nodelay(true).and(server.set_nodelay(true))?;
            copy_bidirectional(&mut client, &mut server).await
        });
    }
}
