//! A renderer with a folder of its own, and ways to look at what it did.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cutline_core::record::{Document, RenderState, Resource, ResourceState};
use cutline_core::{Client, Clients};
use cutline_fetch::{FetchOptions, Fetcher, Reach, Request};
use cutline_page::Source;
use cutline_render::{Job, RenderOptions, Renderer, Rendering};
use cutline_testkit::{Origin, Reply};
use tempfile::TempDir;
use url::Url;

/// Longer than anything takes on a machine however busy.
pub(crate) const AGES: Duration = Duration::from_secs(180);

pub(crate) struct Rig {
    pub(crate) renderer: Renderer,
    pub(crate) fetcher: Fetcher,
    pub(crate) client: Arc<Client>,
    pub(crate) folder: TempDir,
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::with(|_, _| ())
    }

    pub(crate) fn with(adjust: impl FnOnce(&mut RenderOptions, &mut FetchOptions)) -> Self {
        let folder = TempDir::new().unwrap();
        let (mut render, mut fetch) = (RenderOptions::default(), FetchOptions::default());
        (render.concurrency, render.timeout, fetch.timeout) = (1, AGES, AGES);
        render.request_timeout = AGES;
        render.temp_dir = folder.path().to_owned();
        adjust(&mut render, &mut fetch);
        let fetcher = Fetcher::new(fetch).unwrap();
        let renderer = Renderer::new(render, fetcher.clone()).unwrap();
        Self { renderer, fetcher, client: Clients::built_in().get("cutline").unwrap(), folder }
    }

    pub(crate) fn client(mut self, adjust: impl FnOnce(&mut Client)) -> Self {
        adjust(Arc::make_mut(&mut self.client));
        self
    }

    pub(crate) async fn job(&self, url: Url) -> Job {
        let request = Request::new(url.clone(), self.client.clone(), Reach::target(&url));
        Job::new(self.fetcher.fetch(request).await.unwrap(), self.client.clone())
    }

    pub(crate) async fn render(&self, url: Url) -> Rendering {
        self.renderer.render(self.job(url).await).await
    }

    /// Renders a page that needs nothing else.
    pub(crate) async fn script(&self, script: &str) -> Rendering {
        self.render(Origin::site([("/", page(script))]).await.url("/")).await
    }

    pub(crate) fn profiles(&self) -> usize {
        fs::read_dir(self.folder.path()).unwrap().count()
    }
}

/// Defines `say`, which adds a line to the page.
pub(crate) const SAY: &str = "<body><script>
    const say = text => { document.body.appendChild(document.createElement('p')).textContent = text };
    const get = (url, options) => fetch(url, options).then(reply => reply.text(), () => 'failed');
    </script>";

/// A page that runs `script`.
pub(crate) fn page(script: &str) -> Reply {
    Reply::html(format!("{SAY}<script>{script}</script>"))
}

/// The same server under another site's name.
pub(crate) fn cross_site(origin: &Origin, path: &str) -> Url {
    let mut url = origin.url(path);
    url.set_host(Some("localhost")).unwrap();
    url
}

pub(crate) trait Inspect {
    fn document(&self) -> Document;
    /// The lines of a render that settled.
    fn lines(&self) -> Vec<String>;
    /// The only resource whose URL ends so.
    fn resource(&self, ending: &str) -> &Resource;
}

impl Inspect for Rendering {
    fn document(&self) -> Document {
        let html = self.html.as_ref().unwrap_or_else(|| panic!("{:?}", self.record));
        let headers = http::HeaderMap::new();
        let source = Source::new(&self.url, html.as_bytes(), Some("text/html"), &headers, &[]);
        cutline_page::read_rendered(&source)
    }

    #[track_caller]
    fn lines(&self) -> Vec<String> {
        assert_eq!(self.record.state, RenderState::Rendered, "{:?}", self.record);
        self.document().text.lines().map(str::to_owned).collect()
    }

    #[track_caller]
    fn resource(&self, ending: &str) -> &Resource {
        let found: Vec<_> = self.resources.iter().filter(|it| it.url.ends_with(ending)).collect();
        assert_eq!(found.len(), 1, "{ending} in {:#?}", self.resources);
        found[0]
    }
}

/// The servers saw the page, robots.txt, and exactly what the record says was fetched.
#[track_caller]
pub(crate) fn assert_logs_match(rendering: &Rendering, origins: &[&Origin]) {
    let mut seen: Vec<_> = (origins.iter().flat_map(|origin| origin.log()))
        .filter(|seen| seen.path != "/robots.txt")
        .skip(1)
        .map(|seen| format!("{} http://{}{}", seen.method, seen.header("host").unwrap(), seen.path))
        .collect();
    let mut listed: Vec<_> = (rendering.resources.iter())
        .filter(|resource| resource.state == ResourceState::Fetched && !resource.cached)
        .map(|resource| format!("{} {}", resource.method, resource.url))
        .collect();
    seen.sort();
    listed.sort();
    assert_eq!(seen, listed);
}

/// The browser that renderers use by default.
pub(crate) fn browser() -> PathBuf {
    Rig::new().renderer.browser().to_owned()
}

/// A shell script to name as the browser. It finds the real one in `$real`.
pub(crate) fn wrapper(folder: &Path, script: &str) -> PathBuf {
    let (source, program) = (folder.join("source"), folder.join("browser"));
    fs::write(&source, format!("#!/bin/sh\nreal='{}'\n{script}\n", browser().display())).unwrap();
    // Written by another process, it is never open for writing in one that a test's thread forks.
    assert!(Command::new("cp").args([&source, &program]).status().unwrap().success());
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    program
}

pub(crate) struct Process {
    pub(crate) id: i32,
    pub(crate) group: i32,
    pub(crate) command: String,
}

/// Every living process.
pub(crate) fn processes() -> Vec<Process> {
    let listing =
        Command::new("ps").args(["-Aww", "-o", "pid=,pgid=,stat=,command="]).output().unwrap();
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        let (id, group) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        (!words.next()?.starts_with('Z')).then(|| Process { id, group, command: line.to_owned() })
    };
    String::from_utf8_lossy(&listing.stdout).lines().filter_map(parse).collect()
}

/// The process groups of the browsers whose profiles are in `folder`.
pub(crate) fn browsers(folder: &Path) -> Vec<i32> {
    let flag = format!("--user-data-dir={}/", folder.display());
    let keepers =
        processes().into_iter().filter(|it| it.id == it.group && it.command.contains(&flag));
    keepers.map(|keeper| keeper.group).collect()
}

/// Waits until these groups have no process and `folder` no profile.
pub(crate) async fn all_gone(groups: &[i32], folder: &Path) {
    assert!(!groups.is_empty());
    eventually(|| !processes().iter().any(|process| groups.contains(&process.group))).await;
    eventually(|| fs::read_dir(folder).unwrap().count() == 0).await;
}

pub(crate) async fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < AGES, "it never came to hold");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
