//! `cutline report`.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Context;
use clap::Args;
use cutline_audit::Site;
use cutline_core::Clients;

use crate::{args::StoredArgs, output::messages};

#[derive(Debug, Args)]
pub(crate) struct Report {
    /// The file to write, or - for standard output
    #[arg(long, short, value_name = "FILE", default_value = "cutline-report.html")]
    output: PathBuf,
    #[command(flatten)]
    stored: StoredArgs,
}

impl Report {
    pub(crate) fn run(self, known: &Clients) -> anyhow::Result<()> {
        let (store, clients) = self.stored.open(known)?;
        let mut site = Site::default();
        store.for_each_page(|page| {
            site.learn(&page);
            anyhow::Ok(())
        })?;
        let mut report = cutline_report::Report::new();
        store.for_each_page(|mut page| {
            if clients.is_empty() || clients.contains(&page.client) {
                page.findings = site.findings(&page);
                report.add_page(&page);
            }
            anyhow::Ok(())
        })?;
        store.for_each_host_sample(|sample| {
            report.add_sample(&sample);
            anyhow::Ok(())
        })?;

        // An earlier report is replaced only once the store has been read.
        let mut html = Vec::new();
        report.write(&mut html, |client, url| anyhow::Ok(store.screenshot(client, url)?))?;
        if self.output.as_os_str() == "-" {
            return Ok(io::stdout().lock().write_all(&html)?);
        }
        let path = self.output.display();
        fs::write(&self.output, html).with_context(|| format!("cannot write {path}"))?;
        messages::note(&format!("Wrote {path}. Open it in a browser."));
        Ok(())
    }
}
