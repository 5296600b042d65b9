//! `cutline inspect`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use clap::Args;
use console::style;
use cutline_core::{ByteSize, Clients, record::PageRecord};
use cutline_crawl::{InspectOptions, Inspection};

use crate::{
    args::{ClientArgs, FetchArgs, RenderArgs, RenderChoice, Setup},
    exit::usage,
    output::{FormatArgs, text::plain},
};

#[derive(Debug, Args)]
pub(crate) struct Inspect {
    /// A URL, a folder or an HTML file
    target: String,
    #[command(flatten)]
    clients: ClientArgs,
    /// Saves a PNG of the rendered page
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    /// Saves the rendered HTML
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    render: RenderArgs,
}

impl Inspect {
    pub(crate) async fn run(self, known: &Clients) -> anyhow::Result<()> {
        let must_render = self.screenshot.is_some() || self.html.is_some();
        if must_render && self.render.render == Some(RenderChoice::Never) {
            return Err(usage(anyhow!(
                "--screenshot and --html need a render, which --render never forbids"
            )));
        }
        let clients = self.clients.all(
            known,
            if must_render { Some(RenderChoice::Always) } else { self.render.render },
        )?;
        let setup = Setup::new(std::slice::from_ref(&self.target), &self.fetch, &self.render)?;
        let mut options = InspectOptions::default();
        options.screenshot = self.screenshot.is_some();
        options.give_up_after = self.fetch.give_up_after.unwrap_or(options.give_up_after);
        let mut inspections = Vec::new();
        for client in &clients {
            inspections.push(setup.platform.inspect(setup.url()?, client, &options).await);
        }
        setup.platform.shutdown().await;
        let inspections = inspections.into_iter().collect::<Result<Vec<_>, _>>().map_err(usage)?;

        let records: Vec<_> = inspections.iter().map(|inspection| &inspection.record).collect();
        match &*records {
            [record] => self.format.print(*record, write)?,
            records => self.format.print(records, |out, records| {
                records.iter().try_for_each(|record| write(out, record))
            })?,
        }
        let answered = records.iter().find(|record| record.fetch.is_some());
        super::fetch::answer(answered.unwrap_or(&records[0]))?;
        for Inspection { record, html, screenshot, .. } in &inspections {
            let label = Some(&*record.client).filter(|_| clients.len() > 1);
            save(self.screenshot.as_deref(), label, screenshot.as_deref())?;
            save(self.html.as_deref(), label, html.as_ref().map(String::as_bytes))?;
        }
        Ok(())
    }
}

/// With several clients, `shot.png` becomes `shot.googlebot.png` and so on.
fn save(path: Option<&Path>, label: Option<&str>, bytes: Option<&[u8]>) -> anyhow::Result<()> {
    let Some(path) = path else { return Ok(()) };
    let path = match label {
        Some(label) => {
            path.with_extension(label).with_added_extension(path.extension().unwrap_or_default())
        }
        None => path.to_owned(),
    };
    let bytes = bytes.with_context(|| {
        format!("{} was not written: the page was not rendered", path.display())
    })?;
    fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn write(out: &mut dyn Write, page: &PageRecord) -> io::Result<()> {
    writeln!(out, "{} as {}", style(plain(&page.final_url)).bold(), page.client)?;
    let mut field =
        |name: &str, value: &str| writeln!(out, "  {:<12} {}", style(name).dim(), plain(value));
    field("state", &format!("{} {}", page.state, page.reason.as_deref().unwrap_or_default()))?;
    if let Some(fetch) = &page.fetch {
        field(
            "answer",
            &format!("{} {}", fetch.status, fetch.content_type.as_deref().unwrap_or_default()),
        )?;
        let (used, limit) =
            (ByteSize(fetch.header_bytes + fetch.body_bytes), ByteSize(fetch.limit));
        field(
            "bytes",
            &if page.is_cut() { format!("cut at {limit}") } else { format!("{used} of {limit}") },
        )?;
    }
    for (form, document) in [("raw", &page.raw), ("rendered", &page.rendered)] {
        let Some(document) = document else { continue };
        let (words, links) = (document.text.split_whitespace().count(), document.links.len());
        field(
            form,
            &format!(
                "{:?}, {words} words, {links} links",
                document.title.as_deref().unwrap_or_default()
            ),
        )?;
    }
    for resource in &page.resources {
        field(&resource.kind, &format!("{} {}", resource.state, resource.url))?;
    }
    Ok(())
}
