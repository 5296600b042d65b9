//! `cutline fetch`.

use std::io::{self, IsTerminal, Write};

use anyhow::bail;
use clap::Args;
use cutline_core::{
    Clients,
    record::{FetchRecord, PageRecord, Truncation},
};
use cutline_crawl::{InspectOptions, Inspection};
use indicatif::HumanCount;

use crate::{
    args::{ClientArgs, FetchArgs, RenderArgs, Setup},
    output::{Format, FormatArgs, messages, text::plain},
};

#[derive(Debug, Args)]
pub(crate) struct Fetch {
    /// A URL, or a file
    #[arg(value_name = "URL")]
    target: String,
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    fetch: FetchArgs,
}

impl Fetch {
    pub(crate) async fn run(self, known: &Clients) -> anyhow::Result<()> {
        let client = self.client.one(known)?;
        let setup = Setup::new(&[self.target], &self.fetch, &RenderArgs::default())?;
        let mut options = InspectOptions::default();
        options.give_up_after = self.fetch.give_up_after.unwrap_or(options.give_up_after);
        let Inspection { record, body, .. } =
            setup.platform.fetch(setup.url()?, &client, &options).await;
        self.format.print(&record, |out, _| write_body(out, &body))?;
        let fetch = answer(&record)?;
        if self.format.format == Format::Text {
            tell(&record, fetch);
        }
        Ok(())
    }
}

/// The response in a record, or why there was none.
pub(super) fn answer(record: &PageRecord) -> anyhow::Result<&FetchRecord> {
    match &record.fetch {
        Some(fetch) => Ok(fetch),
        None => bail!(
            "{} was not fetched: {}",
            record.final_url,
            record.reason.as_deref().unwrap_or_default()
        ),
    }
}

/// A pipe or a file gets the very bytes; a terminal gets them as text.
fn write_body(out: &mut dyn Write, body: &[u8]) -> io::Result<()> {
    if io::stdout().is_terminal() {
        String::from_utf8_lossy(body).lines().try_for_each(|line| writeln!(out, "{}", plain(line)))
    } else {
        out.write_all(body)
    }
}

/// Says what the body alone does not.
fn tell(record: &PageRecord, fetch: &FetchRecord) {
    if record.final_url != record.url {
        messages::note(&format!("Redirected to {}", record.final_url));
    }
    record.reason.iter().chain(&fetch.warnings).for_each(|warning| messages::warning(warning));
    let [limit, head, body] = [fetch.limit, fetch.header_bytes, fetch.body_bytes].map(HumanCount);
    match fetch.truncated {
        Some(Truncation::Length) => {
            messages::warning(&format!(
                "cut at the limit of {limit} bytes: {head} of head and {body} of body"
            ));
        }
        Some(why) => {
            messages::warning(&format!("the body is incomplete after {body} bytes ({why})"))
        }
        None => {}
    }
}
