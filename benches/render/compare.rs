//! Cutline beside Puppeteer, on the same browser, page and server.
//!
//! Each side is a child process that reads a number of pages from its standard input, renders
//! them, and answers with the number that came out whole. The server is in the parent, and counts
//! for neither. Cutline's resource cache is off, so both fetch everything for each page.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use cutline_fetch::{FetchOptions, Fetcher};
use cutline_render::{RenderOptions, Renderer};
use futures_util::{StreamExt, stream};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::{family, shop, verdict};

/// The argument by which this program runs as Cutline's side.
pub(crate) const SIDE: &str = "cutline-side";
/// The time in which work left over from the last page ends, and is counted.
const AFTERMATH: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
struct Figures {
    pages_a_second: f64,
    cpu_ms_a_page: f64,
    memory_mib: f64,
}

fn start(browser: Option<PathBuf>, concurrency: usize) -> (Fetcher, Renderer) {
    let fetcher = Fetcher::new(FetchOptions::default()).expect("the defaults are valid");
    let mut options = RenderOptions::default();
    (options.browser, options.concurrency) = (browser, concurrency);
    let renderer =
        Renderer::new(options, fetcher.clone()).unwrap_or_else(|error| panic!("{error}"));
    (fetcher, renderer)
}

pub(crate) async fn side(browser: &str, url: &str, concurrency: usize) -> bool {
    let (fetcher, renderer) = start(Some(browser.into()), concurrency);
    let render = async |_| {
        let mut job = shop::job(&fetcher, url.parse().expect("a URL")).await;
        job.cold = true;
        shop::is_whole(&renderer.render(job).await)
    };
    let mut orders = BufReader::new(tokio::io::stdin()).lines();
    while let Ok(Some(pages)) = orders.next_line().await {
        let pages = stream::iter(0..pages.parse().unwrap_or(0)).map(&render);
        let whole: Vec<bool> = pages.buffer_unordered(concurrency).collect().await;
        println!("{}", whole.iter().filter(|whole| **whole).count());
    }
    renderer.shutdown().await;
    true
}

async fn measure(mut command: Command, pages: usize, concurrency: usize) -> Figures {
    command.arg(concurrency.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("the side starts");
    let mut orders = child.stdin.take().expect("it is piped");
    let mut answers = BufReader::new(child.stdout.take().expect("it is piped")).lines();
    let mut render = async |pages: usize| {
        let start = Instant::now();
        orders.write_all(format!("{pages}\n").as_bytes()).await.expect("the side listens");
        assert_eq!(
            answers.next_line().await.ok().flatten(),
            Some(pages.to_string()),
            "whole pages"
        );
        let time = start.elapsed();
        tokio::time::sleep(AFTERMATH).await;
        (time, family::cpu())
    };
    let (_, warm) = render(2 * concurrency + 1).await;
    let (time, cpu) = render(pages).await;
    let memory_mib = family::descendants().iter().map(|process| family::memory(process.id)).sum();
    drop(orders);
    assert!(child.wait().await.expect("the side ends").success());
    Figures {
        pages_a_second: pages as f64 / time.as_secs_f64(),
        cpu_ms_a_page: (cpu - warm).as_secs_f64() * 1000.0 / pages as f64,
        memory_mib,
    }
}

fn medians(rounds: &[Figures]) -> Figures {
    let median = |figure: fn(&Figures) -> f64| {
        let mut values: Vec<_> = rounds.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Figures {
        pages_a_second: median(|it| it.pages_a_second),
        cpu_ms_a_page: median(|it| it.cpu_ms_a_page),
        memory_mib: median(|it| it.memory_mib),
    }
}

pub(crate) async fn run(pages: usize, rounds: usize, levels: &[usize]) -> bool {
    family::adopt_orphans();
    let origin = shop::serve().await;
    let browser = start(None, 1).1.browser().to_owned();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../benches/render/puppeteer.js");
    let command = |program: &Path, first: &Path| {
        let mut command = Command::new(program);
        command.args([first, &browser]).arg(origin.url("/").as_str()).current_dir(shop::apps());
        command
    };
    let this = std::env::current_exe().expect("this program has a path");

    println!("{}, {pages} pages a run, median of {rounds}\n", browser.display());
    println!(
        "| At once | Pages/s: Cutline | Puppeteer | CPU ms a page: Cutline | Puppeteer | MiB: Cutline | Puppeteer |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    let mut table = Vec::new();
    for &level in levels {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..rounds {
            ours.push(measure(command(&this, SIDE.as_ref()), pages, level).await);
            theirs.push(measure(command("node".as_ref(), &script), pages, level).await);
        }
        let row = [medians(&ours), medians(&theirs)];
        let [speed, cpu, memory] = [
            row.map(|it| format!("{:.1}", it.pages_a_second)),
            row.map(|it| format!("{:.0}", it.cpu_ms_a_page)),
            row.map(|it| format!("{:.0}", it.memory_mib)),
        ]
        .map(|pair| pair.join(" | "));
        println!("| {level} | {speed} | {cpu} | {memory} |");
        table.push(row);
    }

    let best = |side: usize, figure: fn(&Figures) -> f64, better: fn(f64, f64) -> f64| {
        table.iter().map(|row| figure(&row[side])).reduce(better).expect("there is a level")
    };
    let ratio = |figure, better| best(0, figure, better) / best(1, figure, better);
    let first = table[0][0].pages_a_second / table[0][1].pages_a_second;
    let speed = ratio(|it| it.pages_a_second, f64::max);
    let cpu = ratio(|it| it.cpu_ms_a_page, f64::min);
    println!();
    verdict(
        first >= 3.0,
        &format!("{first:.2} times the pages a second, {} at a time (3 or more)", levels[0]),
    ) & verdict(
        speed > 1.0,
        &format!("{speed:.2} times the pages a second, each at its best (above 1)"),
    ) & verdict(cpu <= 0.8, &format!("{cpu:.2} of the CPU a page, each at its best (0.8 or less)"))
}
