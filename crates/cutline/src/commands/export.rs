//! `cutline export`.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, anyhow};
use clap::{Args, ValueEnum};
use cutline_core::{
    Clients,
    record::{Finding, Link, PageRecord},
};
use cutline_crawl::for_each_audited;
use cutline_store::{StoreError, archive::ArchiveError};
use serde::Serialize;

use crate::{
    args::StoredArgs,
    exit::usage,
    output::rows::{Column, RowFormat, Rows},
};

#[derive(Debug, Args)]
pub(crate) struct Export {
    what: What,
    /// How the rows are written
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: RowFormat,
    /// Writes to a file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only the changes after this sequence number
    #[arg(long, value_name = "N", default_value = "0")]
    after: u64,
    /// Adds each page's main content as Markdown
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    stored: StoredArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum What {
    /// A record for every URL met, fetched or not
    Pages,
    /// Each link of each page
    Links,
    /// What the audit found
    Findings,
    /// The feed of pages that entered the index, changed in it or left it
    Changes,
    /// Each host's pace, latency and errors over time, and why the pace changed
    Hosts,
    /// The whole archive, as one .warc.gz file
    Warc,
}

#[derive(Serialize)]
struct LinkRow<'a> {
    client: &'a str,
    source: &'a str,
    #[serde(flatten)]
    link: &'a Link,
    /// Whether it is there only once scripts have run; its offset is then in the rendered HTML.
    rendered: bool,
}

#[derive(Serialize)]
struct FindingRow<'a> {
    client: &'a str,
    url: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
}

impl Export {
    pub(crate) fn run(self, known: &Clients) -> anyhow::Result<()> {
        if self.markdown && (self.what != What::Pages || self.format == RowFormat::Csv) {
            return Err(usage(anyhow!("--markdown goes with `export pages`, as jsonl or json")));
        }
        let (store, clients) = self.stored.open(known)?;
        let is_chosen = |client: &String| clients.is_empty() || clients.contains(client);
        let mut out: BufWriter<Box<dyn Write>> = BufWriter::new(match &self.output {
            Some(path) => Box::new(
                File::create(path).with_context(|| format!("cannot write {}", path.display()))?,
            ),
            None if self.what == What::Warc && io::stdout().is_terminal() => {
                return Err(usage(anyhow!("a WARC file is not text; add --output FILE.warc.gz")));
            }
            None => Box::new(io::stdout().lock()),
        });
        if self.what == What::Warc {
            return match store.write_warc(&mut out) {
                Err(StoreError::Archive(ArchiveError::Output(error))) => Err(error.into()),
                written => Ok(written.map(|()| out.flush())??),
            };
        }
        let mut rows = Rows::new(out, self.format, self.what.columns())?;
        match self.what {
            What::Changes => store.for_each_change(self.after, |change| {
                if is_chosen(&change.client) {
                    rows.write(&change)?;
                }
                anyhow::Ok(())
            })?,
            What::Hosts => store.for_each_host_sample(|sample| anyhow::Ok(rows.write(&sample)?))?,
            what => {
                let each = |page: PageRecord| {
                    if is_chosen(&page.client) && self.markdown {
                        rows.write(&crate::output::markdown::Row::of(&store, &page)?)?;
                    } else if is_chosen(&page.client) {
                        write_page(&mut rows, what, &page)?;
                    }
                    anyhow::Ok(())
                };
                match what {
                    What::Links => store.for_each_page(each)?,
                    _ => for_each_audited(&store, each)?,
                }
            }
        }
        Ok(rows.finish()?)
    }
}

fn write_page(rows: &mut Rows<impl Write>, what: What, page: &PageRecord) -> io::Result<()> {
    let PageRecord { client, url, raw, rendered, findings, .. } = page;
    match what {
        What::Links => {
            let raw = raw.iter().flat_map(|raw| &raw.links);
            let known: HashSet<_> = raw.clone().map(|link| &link.url).collect();
            let added = rendered
                .iter()
                .flat_map(|rendered| &rendered.links)
                .filter(|link| !known.contains(&link.url));
            let mut links = raw.map(|link| (link, false)).chain(added.map(|link| (link, true)));
            links.try_for_each(|(link, rendered)| {
                rows.write(&LinkRow { client, source: url, link, rendered })
            })
        }
        What::Findings => {
            findings.iter().try_for_each(|finding| rows.write(&FindingRow { client, url, finding }))
        }
        _ => rows.write(page),
    }
}

impl What {
    #[rustfmt::skip]
    fn columns(self) -> &'static [Column] {
        match self {
            Self::Pages => &[
                ("url", &[]), ("final_url", &[]), ("client", &[]), ("state", &[]), ("cause", &[]),
                ("reason", &[]), ("referrer", &[]), ("depth", &[]), ("role", &[]),
                ("status", &["/fetch/status"]),
                ("content_type", &["/fetch/content_type"]),
                ("limit", &["/fetch/limit"]),
                ("header_bytes", &["/fetch/header_bytes"]),
                ("body_bytes", &["/fetch/body_bytes"]),
                ("truncated", &["/fetch/truncated"]),
                ("fetched_at", &["/fetch/fetched_at"]),
                ("response_ms", &["/fetch/response_ms"]),
                ("render_state", &["/render/state"]),
                ("title", &["/rendered/title", "/raw/title"]),
                ("description", &["/rendered/description", "/raw/description"]),
                ("canonical", &["/rendered/canonical", "/raw/canonical"]),
                ("robots", &["/rendered/robots", "/raw/robots"]),
                ("refresh_error", &[]),
            ],
            Self::Links => &[
                ("client", &[]), ("source", &[]), ("url", &[]), ("text", &[]), ("rel", &[]),
                ("offset", &[]), ("rendered", &[]),
            ],
            Self::Findings => &[
                ("client", &[]), ("url", &[]), ("code", &[]), ("severity", &[]), ("message", &[]),
                ("fix", &[]), ("offset", &[]), ("subject", &[]), ("other_pages", &[]), ("also_on", &[]),
            ],
            Self::Changes => &[
                ("sequence", &[]), ("at", &[]), ("change", &[]), ("url", &[]), ("client", &[]), ("reason", &[]),
            ],
            Self::Hosts => &[
                ("host", &[]), ("at", &[]), ("connections", &[]), ("max_rate", &[]), ("held_ms", &[]),
                ("period_ms", &[]), ("requests", &[]), ("errors", &[]), ("latency_ms", &[]), ("change", &[]),
            ],
            Self::Warc => &[],
        }
    }
}
