//! Private NATS servers with JetStream.

use std::fs;
use std::process::Command;

use rustix::process::Signal;
use tempfile::TempDir;

use super::process::{Port, Process};

/// One NATS server, or a cluster of them.
#[derive(Debug)]
pub struct Nats {
    nodes: Vec<Node>,
    /// Added to each one's settings.
    config: String,
    dir: TempDir,
}

#[derive(Debug)]
struct Node {
    process: Option<Process>,
    clients: Port,
    routes: Port,
    monitor: Port,
}

impl Nats {
    /// Starts `count` servers, and waits until JetStream works.
    pub fn start(count: usize) -> Self {
        Self::start_with(count, "")
    }

    /// As [`start`](Self::start), with more lines in each one's settings file.
    pub fn start_with(count: usize, config: &str) -> Self {
        let node = |_| Node {
            process: None,
            clients: Port::free(),
            routes: Port::free(),
            monitor: Port::free(),
        };
        let (nodes, dir) = ((0..count).map(node).collect(), tempfile::tempdir().expect("a folder"));
        let mut nats = Self { nodes, config: config.to_owned(), dir };
        nats.start_all();
        nats
    }

    /// Each server's URL.
    pub fn urls(&self) -> Vec<String> {
        self.nodes.iter().map(|node| format!("nats://127.0.0.1:{}", node.clients.number)).collect()
    }

    /// All their URLs, with commas between.
    pub fn url(&self) -> String {
        self.urls().join(",")
    }

    /// The name by which JetStream knows a server.
    pub fn name(&self, node: usize) -> String {
        format!("n{node}")
    }

    /// Ends a server with SIGKILL.
    pub fn kill(&mut self, node: usize) {
        self.nodes[node].process = None;
    }

    /// Kills a server if it runs, then starts it on the same ports and data.
    pub fn restart(&mut self, node: usize) {
        self.kill(node);
        self.spawn(node);
        let process = self.nodes[node].process.as_mut().expect("it was just started");
        process.wait_until(|process| process.log().contains("Server is ready"));
    }

    /// Kills every server, deletes all their data, and starts them again.
    pub fn wipe(&mut self) {
        (0..self.nodes.len()).for_each(|node| self.kill(node));
        self.dir = tempfile::tempdir().expect("a folder");
        self.start_all();
    }

    fn start_all(&mut self) {
        (0..self.nodes.len()).for_each(|node| self.spawn(node));
        for Node { process, monitor, .. } in &mut self.nodes {
            let process = process.as_mut().expect("it was just started");
            process.wait_until(|process| {
                process.log().contains("Server is ready")
                    && monitor.ask("GET", "/healthz").is_some()
            });
        }
    }

    fn spawn(&mut self, node: usize) {
        let (name, Node { clients, routes, monitor, .. }) = (self.name(node), &self.nodes[node]);
        let mut config = format!(
            "server_name: {name}\nlisten: 127.0.0.1:{}\nhttp: 127.0.0.1:{}\n\
             jetstream {{ store_dir: {name} }}\n{}\n",
            clients.number, monitor.number, self.config
        );
        if self.nodes.len() > 1 {
            let route = |node: &Node| format!("\"nats://127.0.0.1:{}\"", node.routes.number);
            let all: Vec<_> = self.nodes.iter().map(route).collect();
            let (own, all) = (routes.number, all.join(", "));
            config +=
                &format!("cluster {{ name: test, listen: 127.0.0.1:{own}, routes: [{all}] }}\n");
        }
        let file = self.dir.path().join(format!("{name}.conf"));
        fs::write(&file, config).expect("a file");
        let mut command = Command::new("nats-server");
        command.arg("--config").arg(&file).current_dir(&self.dir);
        let process = Process::spawn(&mut command, &file.with_extension("log"), Signal::KILL);
        self.nodes[node].process = Some(process);
    }
}
