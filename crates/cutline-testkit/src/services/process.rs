//! A server's process and port.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// Long enough for a machine under heavy load.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Debug)]
pub(super) struct Process {
    child: Child,
    log: PathBuf,
    /// The signal that ends it at once.
    fatal: Signal,
}

impl Process {
    pub(super) fn spawn(command: &mut Command, log: &Path, fatal: Signal) -> Self {
        let file = File::create(log).expect("a log file");
        let output = file.try_clone().expect("a log file");
        let child = command.stdin(Stdio::null()).stdout(output).stderr(file).spawn();
        let child = child.unwrap_or_else(|error| {
            panic!("cannot run {:?}, which scripts/test installs: {error}", command.get_program())
        });
        Self { child, log: log.to_owned(), fatal }
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub(super) fn wait_until(&mut self, is_ready: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_ready(self) {
            let is_running = matches!(self.child.try_wait(), Ok(None));
            assert!(is_running && start.elapsed() < PATIENCE, "it did not start:\n{}", self.log());
            sleep(Duration::from_millis(25));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.child), self.fatal);
            let _ = self.child.wait();
        }
    }
}

/// A loopback port for one server, through all its restarts.
///
/// It is below those that the system hands out, so no connection takes it while the server is down.
/// The port above it is held, which tells other tests that this one is taken.
#[derive(Debug)]
pub(super) struct Port {
    pub(super) number: u16,
    _claim: TcpListener,
}

impl Port {
    pub(super) fn free() -> Self {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok();
        let free = (21_000..32_000).step_by(2).find_map(|number| {
            let claim = bind(number + 1)?;
            bind(number).map(|_| Self { number, _claim: claim })
        });
        free.expect("a free port")
    }

    /// The answer to an HTTP request with no body, if it is a 200.
    pub(super) fn ask(&self, method: &str, path: &str) -> Option<String> {
        self.send(method, path, "", "")
    }

    /// As [`Self::ask`], with more header lines and a body.
    pub(super) fn send(&self, method: &str, path: &str, lines: &str, body: &str) -> Option<String> {
        let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, self.number)).ok()?;
        let request = format!(
            "{method} {path} HTTP/1.0\r\nHost: 127.0.0.1\r\n{lines}Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        socket.write_all(request.as_bytes()).ok()?;
        let mut answer = String::new();
        socket.read_to_string(&mut answer).ok()?;
        (answer.split(' ').nth(1) == Some("200")).then_some(answer)
    }
}
