//! A running crawl as the user sees it: a progress bar, and Ctrl-C.

use std::{path::Path, time::Duration};

use cutline_core::ByteSize;
use cutline_crawl::{Crawl, CrawlHandle, Progress, Summary};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};

use super::messages::{self, DRAWN};
use crate::exit::INTERRUPTED;

/// Runs a crawl to its end or to a signal. A second signal ends the process at once, which costs
/// no more than a crash would.
pub(crate) async fn run(crawl: Crawl, store: &Path) -> anyhow::Result<Summary> {
    let handle = crawl.handle();
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let template = "{elapsed:>4} {bar:24.green/dim} {human_pos}/{human_len} {wide_msg}";
    let bar = DRAWN.add(
        ProgressBar::new(0)
            .with_style(ProgressStyle::with_template(template)?.progress_chars("━╸━")),
    );
    let mut running = tokio::spawn(crawl.run(store.to_owned()));
    let mut redraw = tokio::time::interval(Duration::from_millis(125));
    let mut is_stopping = false;
    let summary = loop {
        tokio::select! {
            summary = &mut running => break summary,
            _ = redraw.tick(), if !bar.is_hidden() => draw(&bar, handle.progress()),
            _ = interrupt.recv() => stop(&handle, &mut is_stopping),
            _ = terminate.recv() => stop(&handle, &mut is_stopping),
        }
    };
    bar.finish_and_clear();
    Ok(summary??)
}

fn stop(handle: &CrawlHandle, is_stopping: &mut bool) {
    if std::mem::replace(is_stopping, true) {
        std::process::exit(INTERRUPTED.into());
    }
    messages::note("Stopping, and saving what was fetched.");
    handle.stop();
}

fn draw(bar: &ProgressBar, progress: Progress) {
    let Progress { visited, queued, bytes, cut, rendered, unchanged, retried, failed, .. } =
        progress;
    let counts = [
        (cut, "cut"),
        (rendered, "rendered"),
        (unchanged, "unchanged"),
        (retried, "retried"),
        (failed, "failed"),
    ];
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {} {what}", HumanCount(*count)));
    bar.set_length(visited + queued);
    bar.set_position(visited);
    bar.set_message(format!(
        "{:.0} a second, {}{}",
        bar.per_sec(),
        ByteSize(bytes),
        counts.collect::<String>()
    ));
}
