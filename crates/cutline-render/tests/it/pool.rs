//! Browsers are shared, replaced and ended.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use cutline_core::record::{Cause, RenderState};
use cutline_render::{RenderOptions, Renderer, SetupError};
use cutline_testkit::{Origin, Reply};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;

use crate::rig::{Inspect, Rig, all_gone, browsers, eventually, page, processes, wrapper};

fn pid(id: i32) -> Pid {
    Pid::from_raw(id).unwrap()
}

/// Kills the pages of the rig's browsers, or the browsers whole.
fn crash(rig: &Rig, whole: bool) {
    let groups = browsers(rig.folder.path());
    for process in processes().iter().filter(|process| groups.contains(&process.group)) {
        if whole || process.command.contains("--type=renderer") {
            let _ = kill_process(pid(process.id), Signal::KILL);
        }
    }
}

fn asked(origin: &Origin, path: &str) -> usize {
    origin.paths().iter().filter(|seen| *seen == path).count()
}

#[tokio::test]
async fn a_slow_page_holds_up_no_other_and_a_cancelled_one_frees_its_slot() {
    let slow = Origin::site([("/", page("get('/hang')")), ("/hang", Reply::hang())]).await;
    let rig = Rig::with(|options, _| options.concurrency = 2);
    for round in 1..=3 {
        let quick = async {
            eventually(|| asked(&slow, "/hang") == round).await;
            rig.script("say('quick')").await
        };
        tokio::select! {
            rendering = rig.render(slow.url("/")) => panic!("{:?}", rendering.record),
            rendering = quick => assert_eq!(rendering.lines(), ["quick"]),
        }
    }
    slow.ended("/hang").await;
    let groups = browsers(rig.folder.path());
    assert_eq!(groups.len(), 2);
    rig.renderer.shutdown().await;
    assert_eq!(rig.profiles(), 0);
    all_gone(&groups, rig.folder.path()).await;
    assert_eq!(rig.script("").await.record.state, RenderState::Failed);
}

#[tokio::test]
async fn a_crash_costs_one_retry_which_sends_no_post_again() {
    let script = "get('/order', { method: 'POST' }).then(() => get('/data')).then(say)";
    let rig = Rig::new();
    for whole in [false, true] {
        let origin = Origin::site([("/", page(script)), ("/data", Reply::hang())]).await;
        let crashing = async {
            origin.requested("/data").await;
            origin.set("/data", Reply::text("second try"));
            crash(&rig, whole);
        };
        let (rendering, ()) = tokio::join!(rig.render(origin.url("/")), crashing);
        assert_eq!(rendering.lines(), ["second try"]);
        assert_eq!(asked(&origin, "/order"), 1);
        assert!(rendering.resources.iter().any(|it| it.cause == Some(Cause::UnsafeMethod)));
    }
}

#[tokio::test]
async fn a_second_crash_fails_the_render_and_no_other() {
    let origin = Origin::site([("/", page("get('/hang')")), ("/hang", Reply::hang())]).await;
    let rig = Rig::new();
    let crashing = async {
        for attempt in 1..=2 {
            eventually(|| asked(&origin, "/hang") == attempt).await;
            crash(&rig, false);
        }
    };
    let (rendering, ()) = tokio::join!(rig.render(origin.url("/")), crashing);
    assert_eq!((rendering.record.state, rendering.html), (RenderState::Failed, None));
    assert!(rendering.record.reason.unwrap().contains("crashed"));
    assert_eq!(rig.script("say('next')").await.lines(), ["next"]);
    crash(&rig, true);
    assert_eq!(rig.script("say('after an idle crash')").await.lines(), ["after an idle crash"]);
}

#[tokio::test]
async fn browsers_are_recycled_and_end_when_idle_or_dropped() {
    let rig = Rig::with(|options, _| options.recycle_after = 2);
    rig.script("").await;
    let first = browsers(rig.folder.path());
    rig.script("").await;
    all_gone(&first, rig.folder.path()).await;
    assert_eq!(rig.script("say('new')").await.lines(), ["new"]);
    let Rig { renderer, folder, .. } = rig;
    let second = browsers(folder.path());
    drop(renderer);
    all_gone(&second, folder.path()).await;

    let rig = Rig::with(|options, _| options.idle_timeout = Duration::from_millis(200));
    rig.script("").await;
    all_gone(&browsers(rig.folder.path()), rig.folder.path()).await;
    assert_eq!(rig.script("say('woken')").await.lines(), ["woken"]);
}

/// This test runs itself as the process to be killed, which it tells by this variable.
const VICTIM: &str = "CUTLINE_TEST_VICTIM";

#[tokio::test]
async fn nothing_outlives_a_killed_process() {
    if let Ok(url) = env::var(VICTIM) {
        let rig =
            Rig::with(|options, _| options.temp_dir = env::var_os("PROFILES").unwrap().into());
        drop(rig.folder.close());
        let client = rig.client;
        let reach = cutline_fetch::Reach::target(&url.parse().unwrap());
        let request = cutline_fetch::Request::new(url.parse().unwrap(), client.clone(), reach);
        let job = cutline_render::Job::new(rig.fetcher.fetch(request).await.unwrap(), client);
        panic!("not killed: {:?}", rig.renderer.render(job).await.record);
    }
    // Not SIGINT, which a test run that was started in the background ignores.
    for signal in [Signal::KILL, Signal::TERM] {
        let origin = Origin::site([("/", page("get('/started').then(() => { for (;;); })"))]).await;
        let folder = TempDir::new().unwrap();
        let mut victim = Command::new(env::current_exe().unwrap())
            .args(["--exact", "pool::nothing_outlives_a_killed_process"])
            .env(VICTIM, origin.url("/").as_str())
            .env("PROFILES", folder.path())
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        origin.ended("/started").await;
        let groups = browsers(folder.path());
        kill_process_group(Pid::from_child(&victim), signal).unwrap();
        all_gone(&groups, folder.path()).await;
        assert_eq!(victim.wait().unwrap().code(), None);
    }
}

#[tokio::test]
async fn only_profiles_that_nobody_owns_are_swept() {
    let rig = Rig::new();
    let [stale, owned, other] =
        ["cutline-browser-stale", "cutline-browser-owned", "other"].map(|name| {
            let path = rig.folder.path().join(name);
            fs::create_dir_all(path.join("Default")).unwrap();
            let folder = fs::File::open(&path).unwrap();
            folder.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
            (path, folder)
        });
    owned.1.lock().unwrap();
    rig.script("").await;
    eventually(|| !stale.0.exists()).await;
    assert!(owned.0.exists() && other.0.exists());
}

#[tokio::test]
async fn a_browser_that_is_missing_or_broken_is_named() {
    let mut options = RenderOptions::default();
    options.browser = Some("no-such-browser".into());
    let error = Renderer::new(options, Rig::new().fetcher).err();
    assert_eq!(error, Some(SetupError::NotAProgram("no-such-browser".into())));
    assert!(SetupError::NoBrowser.to_string().contains("install"));

    let folder = TempDir::new().unwrap();
    let broken = wrapper(folder.path(), "echo 'libnss3.so is missing' >&2; exit 127");
    let rig = Rig::with(|options, _| options.browser = Some(broken));
    let record = rig.script("").await.record;
    assert_eq!(record.state, RenderState::Failed);
    assert!(record.reason.unwrap().ends_with("libnss3.so is missing"));
    assert_eq!(rig.profiles(), 0);
}
