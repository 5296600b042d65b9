//! `cutline search`.

use std::io::{self, Write};

use clap::Args;
use console::style;
use cutline_core::Clients;
use cutline_store::index::{self, Hit, Hits, Query};

use crate::{
    args::StoredArgs,
    output::{
        FormatArgs, messages,
        text::{counted, plain},
    },
};

#[derive(Debug, Args)]
pub(crate) struct Search {
    /// Words, "phrases", -exclusions and site:host/path. Quote the whole query if it has a -word
    #[arg(required = true)]
    query: Vec<String>,
    /// How many hits to show
    #[arg(long, short = 'n', value_name = "N", default_value = "10")]
    #[arg(value_parser = clap::value_parser!(u16).range(..=index::MAX_HITS as i64))]
    hits: u16,
    /// How many of the best hits to pass over
    #[arg(long, value_name = "N", default_value = "0")]
    skip: usize,
    #[command(flatten)]
    stored: StoredArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl Search {
    pub(crate) fn run(self, known: &Clients) -> anyhow::Result<()> {
        let (store, mut clients) = self.stored.open(known)?;
        let held = store.clients()?;
        // Each client has its own hits: the default one's, unless the store has only others'.
        if clients.is_empty() && held.iter().any(|name| name == Clients::DEFAULT) {
            clients.push(Clients::DEFAULT.to_owned());
        }
        let names_clients = clients.len() > 1 || (clients.is_empty() && held.len() > 1);
        let mut query = Query::new(self.query.join(" "));
        (query.clients, query.limit, query.offset) = (clients, self.hits.into(), self.skip);
        let found = store.search(&query)?;
        if found.truncated {
            let (bytes, words) = (index::MAX_QUERY_BYTES, index::MAX_QUERY_WORDS);
            messages::warning(&format!(
                "only the first {words} words or {bytes} bytes of the query were used"
            ));
        }
        Ok(self.format.print(&found, |out, found| write(out, found, names_clients))?)
    }
}

fn write(out: &mut dyn Write, found: &Hits, names_clients: bool) -> io::Result<()> {
    for hit in &found.hits {
        if !hit.title.is_empty() {
            writeln!(out, "{}", style(plain(&hit.title)).bold())?;
        }
        let client = if names_clients { format!("  ({})", hit.client) } else { String::new() };
        writeln!(out, "{}{}", style(plain(&hit.url)).cyan(), style(plain(&client)).dim())?;
        write_snippet(out, hit)?;
    }
    match (found.total, found.hits.len()) {
        (0, _) => writeln!(out, "No page matches."),
        (total, shown) if shown < total => {
            writeln!(out, "{shown} of {}.", counted(total as u64, "hit"))
        }
        (total, _) => writeln!(out, "{}.", counted(total as u64, "hit")),
    }
}

fn write_snippet(out: &mut dyn Write, Hit { snippet, highlights, .. }: &Hit) -> io::Result<()> {
    let mut written = 0;
    for word in highlights {
        write!(
            out,
            "{}{}",
            plain(&snippet[written..word.start]),
            style(plain(&snippet[word.clone()])).yellow()
        )?;
        written = word.end;
    }
    writeln!(out, "{}\n", plain(&snippet[written..]))
}
