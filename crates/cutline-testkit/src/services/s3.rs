//! A private S3 server: moto, which keeps its objects in memory, behind a relay that can go away.

use std::fs;
use std::net::Ipv4Addr;
use std::process::Command;
use std::thread::{self, JoinHandle};

use rustix::process::Signal;
use tempfile::TempDir;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio_rustls::TlsAcceptor;

use super::process::{Port, Process};
use crate::tls::{Protocols, Tls};

/// An S3 server with one empty bucket.
#[derive(Debug)]
pub struct S3 {
    /// The relay ends when the sender is dropped.
    relay: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    _moto: Process,
    front: Port,
    back: Port,
    guard: Option<Guard>,
    dir: TempDir,
}

/// What a server that checks its callers needs of them.
struct Guard {
    tls: TlsAcceptor,
    key_id: String,
    secret: String,
}

impl std::fmt::Debug for Guard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Guard").field(&self.key_id).finish()
    }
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
        let mut server = Self { relay: None, _moto: moto, front, back, guard: None, dir };
        server.restart();
        server
    }

    /// Starts one that speaks only TLS, under an authority of its own, and checks every signature.
    pub fn start_guarded() -> Self {
        const SIGNED: &str = "Authorization: AWS4-HMAC-SHA256 Credential=a/20200101/us-east-1/iam/aws4_request\r\n\
                              Content-Type: application/x-www-form-urlencoded\r\n";
        const POLICY: &str = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Resource":"*",
            "Action":["s3:GetObject","s3:PutObject","s3:DeleteObject"]}]}"#;
        let mut server = Self::start();
        let iam = |action: &str| {
            let form = format!("Version=2010-05-08&UserName=cutline&Action={action}");
            server.back.send("POST", "/", SIGNED, &form).expect("moto's IAM")
        };
        iam("CreateUser");
        iam(&format!("PutUserPolicy&PolicyName=archive&PolicyDocument={POLICY}"));
        let key = iam("CreateAccessKey");
        let [key_id, secret] = ["<AccessKeyId>", "<SecretAccessKey>"].map(|tag| {
            let (_, rest) = key.split_once(tag).expect("a key");
            rest[..rest.find('<').expect("its end")].to_owned()
        });
        server.back.send("POST", "/moto-api/reset-auth", "", "0").expect("moto's own API");

        let tls = Tls::new(Ipv4Addr::LOCALHOST.into(), Protocols::Http1).expect("a certificate");
        fs::write(server.dir.path().join("ca.pem"), tls.ca_pem).expect("a file");
        server.guard = Some(Guard { tls: tls.acceptor, key_id, secret });
        server.restart();
        server
    }

    /// A place for an archive in its bucket.
    pub fn url(&self) -> String {
        "s3://cutline/archive".to_owned()
    }

    /// The `AWS_*` variables that lead a client to it.
    pub fn settings(&self) -> Vec<(String, String)> {
        let (port, ca) = (self.front.number, self.dir.path().join("ca.pem").display().to_string());
        let (scheme, trust, key_id, secret) = match &self.guard {
            Some(guard) => ("https", ("AWS_CA_BUNDLE", &*ca), &*guard.key_id, &*guard.secret),
            None => ("http", ("AWS_ALLOW_HTTP", "true"), "cutline", Self::SECRET),
        };
        let settings = [
            ("AWS_ENDPOINT_URL", &*format!("{scheme}://127.0.0.1:{port}")),
            trust,
            ("AWS_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", key_id),
            ("AWS_SECRET_ACCESS_KEY", secret),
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
        let tls = self.guard.as_ref().map(|guard| guard.tls.clone());
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build();
            runtime.expect("a runtime").block_on(async {
                tokio::spawn(relay(TcpListener::from_std(listener).expect("a socket"), back, tls));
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

async fn relay(listener: TcpListener, back: u16, tls: Option<TlsAcceptor>) {
    while let Ok((mut client, _)) = listener.accept().await {
        let tls = tls.clone();
        tokio::spawn(async move {
            let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, back)).await?;
            client.set_nodelay(true).and(server.set_nodelay(true))?;
            match tls {
                Some(tls) => copy_bidirectional(&mut tls.accept(client).await?, &mut server).await,
                None => copy_bidirectional(&mut client, &mut server).await,
            }
        });
    }
}
