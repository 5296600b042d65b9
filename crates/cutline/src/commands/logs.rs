//! `cutline logs`.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use clap::Args;
use cutline_core::Clients;
use cutline_logs::{Analysis, Options, Ranges, TimeUnit};

use crate::{
    exit::usage,
    output::{self, FormatArgs},
};

#[derive(Debug, Args)]
pub(crate) struct Logs {
    /// Access logs in any order, gzipped or not; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A copy of one of Google's IP range files, to verify its crawlers by. Repeatable
    #[arg(long, value_name = "FILE")]
    google_ranges: Vec<PathBuf>,
    /// Takes the client's address from X-Forwarded-For, for a server behind a proxy
    #[arg(long)]
    forwarded: bool,
    /// The unit of response times that name none: s, ms, us (Apache's %D) or ns
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<TimeUnit>,
    /// The field with the response time: its name, or its place after the usual fields, from 1
    #[arg(long, value_name = "NAME|N")]
    time_field: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
}

impl Logs {
    pub(crate) fn run(self, known: &Clients) -> anyhow::Result<()> {
        let mut options = Options::default();
        options.google = ranges(&self.google_ranges).map_err(usage)?;
        options.forwarded = self.forwarded;
        options.time_unit = self.time_unit;
        options.time_field = self.time_field;

        let mut analysis = Analysis::new(known, options);
        for path in &self.files {
            read(&mut analysis, path)
                .with_context(|| format!("cannot read {}", path.display()))
                .map_err(usage)?;
        }
        let report = analysis.finish();
        let has_ranges = !self.google_ranges.is_empty();
        self.format.print(&report, |out, report| output::logs::write(out, report, has_ranges))?;
        if report.requests == 0 && !(report.unreadable.is_empty() && report.damaged.is_empty()) {
            bail!("no line could be read as a request");
        }
        Ok(())
    }
}

fn read(analysis: &mut Analysis, path: &Path) -> io::Result<()> {
    if path == Path::new("-") {
        analysis.read("standard input", io::stdin().lock())
    } else {
        analysis.read(&path.to_string_lossy(), File::open(path)?)
    }
}

fn ranges(paths: &[PathBuf]) -> anyhow::Result<Option<Ranges>> {
    let mut ranges = Ranges::default();
    for path in paths {
        let context = || format!("cannot read {}", path.display());
        let bytes = fs::read(path).with_context(context)?;
        ranges.add(&encoding_rs::UTF_8.decode(&bytes).0).with_context(context)?;
    }
    Ok((!paths.is_empty()).then_some(ranges))
}
