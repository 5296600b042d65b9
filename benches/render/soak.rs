//! Many renders, one in twenty of which goes wrong. Every page must end as its kind should, memory
//! must stay flat, and nothing may be left.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cutline_core::record::{RenderLimit, RenderState};
use cutline_fetch::{FetchOptions, Fetcher};
use cutline_render::{RenderOptions, Renderer};
use cutline_testkit::{Origin, Reply};
use futures_util::{StreamExt, stream};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{family, shop, verdict};

const CONCURRENCY: usize = 3;
const TIMEOUT: Duration = Duration::from_secs(10);
/// Renders between samples of memory.
const SAMPLE_EVERY: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Sound,
    BusyLoop,
    HungRequest,
    /// It overflows the stack of its process, on each attempt.
    CrashingPage,
    /// A browser is killed while it renders, and whichever page that hits must be retried.
    KilledBrowser,
    Cancelled,
}

impl Kind {
    fn of(number: usize) -> Self {
        use Kind::*;
        let faults = [BusyLoop, CrashingPage, Cancelled, HungRequest, KilledBrowser, Cancelled];
        if number % 20 == 19 { faults[number / 20 % faults.len()] } else { Sound }
    }

    fn script(self) -> &'static str {
        match self {
            Self::Sound => "",
            Self::BusyLoop => "setTimeout(() => { for (;;); }, 1000)",
            Self::HungRequest | Self::Cancelled => "fetch('/hang' + location.search)",
            Self::CrashingPage => {
                "let tree = document.createElement('div');
                for (let n = 0; n < 6000; n++) { const up = document.createElement('div'); up.append(tree); tree = up }
                document.body.append(tree); document.body.offsetWidth"
            }
            Self::KilledBrowser => "fetch('/products.json' + location.search)",
        }
    }
}

/// Renders page `number`, and tells whether it ended as its kind should.
async fn ends_well(number: usize, origin: &Origin, fetcher: &Fetcher, renderer: &Renderer) -> bool {
    let kind = Kind::of(number);
    let path = format!("/{kind:?}");
    origin.set(&path, Reply::html(shop::shell(kind.script())));
    let render = renderer.render(shop::job(fetcher, origin.url(&format!("{path}?{number}"))).await);
    let (hang, data) = (format!("/hang?{number}"), format!("/products.json?{number}"));
    let rendering = match kind {
        Kind::Cancelled => tokio::select! {
            _ = origin.requested(&hang) => return true,
            rendering = render => rendering,
        },
        Kind::KilledBrowser => {
            let kill = async {
                origin.requested(&data).await;
                let is_keeper = |it: &family::Process| it.is_alive && it.id == it.group;
                let keeper = family::descendants().into_iter().find(is_keeper).expect("a browser");
                let group = Pid::from_raw(keeper.group.cast_signed()).expect("an id");
                kill_process_group(group, Signal::KILL).expect("it is ours");
            };
            tokio::join!(render, kill).0
        }
        _ => render.await,
    };
    let record = &rendering.record;
    let is_right = match kind {
        Kind::Sound | Kind::KilledBrowser => {
            record.state == RenderState::Rendered && shop::is_whole(&rendering)
        }
        Kind::BusyLoop | Kind::HungRequest => {
            (record.state, record.limit) == (RenderState::Partial, Some(RenderLimit::Time))
        }
        // The retry has only the time that the first attempt left.
        Kind::CrashingPage => {
            record.state == RenderState::Failed || record.limit == Some(RenderLimit::Time)
        }
        Kind::Cancelled => false,
    };
    if !is_right {
        eprintln!("page {number}, {kind:?}: {record:?}");
    }
    is_right
}

pub(crate) async fn run(renders: usize) -> bool {
    family::adopt_orphans();
    let origin = shop::serve().await;
    origin.set("/hang", Reply::hang());
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut options = RenderOptions::default();
    (options.concurrency, options.timeout, options.temp_dir) =
        (CONCURRENCY, TIMEOUT, folder.path().into());
    options.request_timeout = 2 * TIMEOUT;
    let fetcher = Fetcher::new(FetchOptions::default()).expect("the defaults are valid");
    let renderer =
        Renderer::new(options, fetcher.clone()).unwrap_or_else(|error| panic!("{error}"));

    let start = Instant::now();
    let render =
        async |number| (Kind::of(number), ends_well(number, &origin, &fetcher, &renderer).await);
    let mut outcomes =
        stream::iter(0..renders).map(&render).buffer_unordered(CONCURRENCY).enumerate();
    let (mut tally, mut samples) = (BTreeMap::<_, (usize, usize)>::new(), Vec::new());
    while let Some((done, (kind, is_right))) = outcomes.next().await {
        let (all, right) = tally.entry(kind).or_default();
        (*all, *right) = (*all + 1, *right + usize::from(is_right));
        if done % 100 == 99 {
            eprintln!("{} renders in {:.0?}", done + 1, start.elapsed());
        }
        if done % SAMPLE_EVERY == SAMPLE_EVERY - 1 {
            let browsers: f64 = family::descendants().iter().map(|it| family::memory(it.id)).sum();
            samples.push((family::memory(std::process::id()), browsers));
        }
    }
    renderer.shutdown().await;

    println!("{renders} renders, {CONCURRENCY} at once, in {:.0?}\n", start.elapsed());
    println!("| Pages | Rendered | Ended as they should |\n|---|--:|--:|");
    for (kind, (all, right)) in &tally {
        println!("| {kind:?} | {all} | {right} |");
    }
    println!("\n| Quarter | Mean MiB: Cutline and the server | Browsers |\n|--:|--:|--:|");
    let mut totals = Vec::new();
    for quarter in samples.chunks(samples.len().div_ceil(4).max(1)) {
        let mean = |part: fn(&(f64, f64)) -> f64| {
            quarter.iter().map(part).sum::<f64>() / quarter.len() as f64
        };
        let (own, browsers) = (mean(|it| it.0), mean(|it| it.1));
        totals.push(own + browsers);
        println!("| {} | {own:.0} | {browsers:.0} |", totals.len());
    }

    let right: usize = tally.values().map(|(_, right)| right).sum();
    let drift =
        totals.iter().map(|total| (total / totals[0] - 1.0).abs() * 100.0).fold(0.0, f64::max);
    let processes = family::descendants().iter().filter(|it| it.is_alive).count();
    let profiles = std::fs::read_dir(folder.path()).expect("the folder is there").count();
    println!();
    verdict(right == renders, &format!("{right} of {renders} pages ended as they should"))
        & verdict(
            drift <= 20.0,
            &format!("memory stayed within {drift:.1}% of the first quarter's (20% or less)"),
        )
        & verdict(
            processes + profiles == 0,
            &format!("{processes} processes and {profiles} profile folders are left"),
        )
}
