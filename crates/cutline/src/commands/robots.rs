//! `cutline robots`.

use std::{
    fs::File,
    io::{self, Read, Write},
    sync::Arc,
};

use anyhow::{Context, anyhow};
use clap::Args;
use console::style;
use cutline_core::{
    Client, Clients, RobotsPolicy,
    robots::{self, Verdict},
    urls,
};
use cutline_fetch::Reach;
use serde::Serialize;
use url::Url;

use crate::{
    args::{ClientArgs, FetchArgs, RenderArgs, Setup},
    exit::usage,
    output::{FormatArgs, messages, text::plain},
};

/// Stands for the site of a file on disk, so that paths can be asked about.
const ANY_SITE: &str = "http://site.localhost/";

#[derive(Debug, Args)]
pub(crate) struct Robots {
    /// A robots.txt file, or any URL of the site whose file is to be fetched
    #[arg(value_name = "FILE|URL")]
    source: String,
    /// The URLs or paths to ask about [default: the first URL itself]
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// A product token to ask as, in place of a client's. Repeatable, in fallback order
    #[arg(long, value_name = "TOKEN")]
    token: Vec<String>,
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    fetch: FetchArgs,
}

#[derive(Serialize)]
struct Answer {
    url: String,
    allowed: bool,
    rule: Option<String>,
    line: Option<u32>,
}

impl Robots {
    pub(crate) async fn run(self, known: &Clients) -> anyhow::Result<()> {
        let mut client = Arc::unwrap_or_clone(self.client.one(known)?);
        if !self.token.is_empty() {
            (client.robots_tokens, client.robots) = (self.token.clone(), RobotsPolicy::Obey);
        }
        let client = Arc::new(client);
        let path = std::path::Path::new(&self.source);
        let is_file = (path.exists() && !path.is_dir())
            || (self.source.ends_with(".txt") && !self.source.contains('/'));
        let (file, site) = if is_file {
            (self.read().map_err(usage)?, None)
        } else {
            self.download(&client).await?
        };
        if let Some(warning) = file.warning() {
            messages::warning(warning);
        }
        let own = site.iter().map(Url::to_string).filter(|_| self.urls.is_empty());
        let base = site.clone().map_or_else(|| ANY_SITE.parse(), Ok)?;

        let mut answers = Vec::new();
        for typed in self.urls.iter().cloned().chain(own) {
            let is_path = typed.starts_with('/') && !typed.starts_with("//");
            let url = if is_path {
                base.join(&typed).map_err(usage)?
            } else {
                as_typed(&typed).map_err(usage)?
            };
            if site.as_ref().is_some_and(|site| site.origin() != url.origin()) {
                messages::warning(&format!(
                    "{url} is on another origin, which has a robots.txt of its own"
                ));
            }
            let Verdict { allowed, rule, line, .. } =
                file.verdict(&client.robots_tokens, client.robots, &url);
            answers.push(Answer { url: typed, allowed, rule, line });
        }
        if answers.is_empty() {
            return Err(usage(anyhow!(
                "name the URLs or paths to ask about, as in: cutline robots robots.txt /admin"
            )));
        }
        Ok(self.format.print(&*answers, write)?)
    }

    fn read(&self) -> anyhow::Result<Arc<robots::Robots>> {
        let mut bytes = Vec::new();
        let read = File::open(&self.source)
            .and_then(|file| file.take(robots::MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        if read.with_context(|| format!("cannot read {}", self.source))? > robots::MAX_BYTES {
            messages::warning("the file is larger than 500 KiB, and crawlers ignore the rest");
        }
        Ok(Arc::new(robots::Robots::parse(&bytes)))
    }

    async fn download(
        &self,
        client: &Arc<Client>,
    ) -> anyhow::Result<(Arc<robots::Robots>, Option<Url>)> {
        let setup =
            Setup::new(std::slice::from_ref(&self.source), &self.fetch, &RenderArgs::default())?;
        let site = setup.url()?;
        let file = setup.platform.fetcher().robots(site, client, &Reach::target(site)).await?;
        Ok((file, Some(site.clone())))
    }
}

/// The URL with its escapes as they were typed, which the rules are matched against.
fn as_typed(typed: &str) -> Result<Url, urls::UrlError> {
    let normal = urls::parse_typed(typed)?;
    Ok(Url::parse(typed).ok().filter(Url::has_host).unwrap_or(normal))
}

fn write(out: &mut dyn Write, answers: &[Answer]) -> io::Result<()> {
    answers.iter().try_for_each(|Answer { url, allowed, rule, line }| {
        let verdict = if *allowed { style("allowed").green() } else { style("blocked").red() };
        let why = match rule.as_ref().zip(*line) {
            Some((rule, line)) => format!("line {line}: {rule}"),
            None => "no rule applies".to_owned(),
        };
        writeln!(out, "{verdict}  {}  {}", plain(url), style(plain(&why)).dim())
    })
}
