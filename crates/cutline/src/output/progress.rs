//! A running crawl as the user sees it: a progress bar, and Ctrl-C.

use std::{pin::pin, time::Duration};

use cutline_core::ByteSize;
use cutline_crawl::{CrawlHandle, Progress, Summary};
use cutline_store::StoreError;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::messages::{self, DRAWN};
use crate::exit;

/// Runs a crawl to its end or to a signal.
pub(crate) async fn run(
    handle: CrawlHandle,
    crawl: impl Future<Output = Result<Summary, StoreError>> + Send + 'static,
) -> anyhow::Result<Summary> {
    let mut signals = pin!(exit::on_signal(|| {
        messages::note("Stopping, and saving what was fetched.");
        handle.stop();
    })?);
    let template = "{elapsed:>4} {bar:24.green/dim} {human_pos}/{human_len} {wide_msg}";
    let bar = DRAWN.add(
        ProgressBar::new(0)
            .with_style(ProgressStyle::with_template(template)?.progress_chars("━╸━")),
    );
    let mut running = tokio::spawn(crawl);
    let mut redraw = tokio::time::interval(Duration::from_millis(125));
    let summary = loop {
        tokio::select! {
            summary = &mut running => break summary,
            _ = redraw.tick(), if !bar.is_hidden() => draw(&bar, handle.progress()),
            never = &mut signals => match never {},
        }
    };
    bar.finish_and_clear();
    Ok(summary??)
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
