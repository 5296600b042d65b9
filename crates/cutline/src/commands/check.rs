//! `cutline check`.

mod baseline;
mod folder;
mod policy;

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, anyhow};
use clap::{Args, builder::TypedValueParser};
use cutline_core::{
    Clients,
    record::{PageRecord, Role, Severity, State},
    urls,
};
use cutline_crawl::{CrawlOptions, Ending, Platform, for_each_audited_with};
use cutline_store::{Detail, Store};
use url::Url;

use self::{
    baseline::Baseline,
    folder::Folder,
    policy::{Budget, Ignore},
};
use crate::{
    args::CrawlArgs,
    exit::{self, usage},
    output::{
        checked::{Checked, Entry, Format},
        messages, progress,
        text::counted,
    },
};

/// The exit status of a gate that failed.
const FAILED: u8 = 1;
/// The most redirects that are traced from a target.
const MAX_HOPS: usize = 20;

#[derive(Debug, Args)]
pub(crate) struct Check {
    /// The mildest finding that fails the check
    #[arg(long, value_name = "SEVERITY", default_value = "error", ignore_case = true, value_parser = severity())]
    fail_on: Severity,
    /// Lets the findings in this file pass, so that only new ones fail
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accepts today's findings, and writes them to this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// Leaves out findings by code, by path or by both: soft-404, /old/, 'cut-*:/all.html'. Repeatable
    #[arg(long, value_name = "CODE|PATH|CODE:PATH")]
    ignore: Vec<Ignore>,
    /// The most bytes for each page, or for each URL that matches: 500KB, '*.js$=300KB'. Repeatable
    #[arg(long, value_name = "[PATH=]SIZE")]
    budget: Vec<Budget>,
    /// How the result is printed
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// Writes the result to a file, and prints it as text
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    crawl: CrawlArgs,
}

/// Why a site cannot pass, whatever is ignored or accepted.
enum Obstacle {
    /// Its targets answer, but with errors.
    ErrorPage(String),
    NotDone(String),
}

impl Check {
    pub(crate) async fn run(self, known: &Clients) -> anyhow::Result<ExitCode> {
        let Self { fail_on, baseline, write_baseline, ignore, budget, format, output, crawl } =
            self;
        let (setup, mut options) = crawl.resolve(known)?;
        options.detail = Detail::Audit;
        options.screenshots = false;
        let origin = urls::origin(setup.urls.first().context("there is no target").map_err(usage)?);
        let mut accepted = Baseline::new(origin);
        baseline.map(|path| accepted.read(&path)).transpose().map_err(usage)?;
        let mut folder = setup.folder.as_deref().map(Folder::new);

        let dir = tempfile::Builder::new().prefix("cutline-check-").tempdir()?;
        let crawled =
            survey(&setup.platform, &setup.urls, &options, folder.as_ref(), dir.path()).await;
        setup.platform.shutdown().await;
        let Survey { ending, orphans } = crawled?;
        if ending == Ending::Stopped {
            messages::error("the check was interrupted, so it did not pass");
            return Ok(exit::INTERRUPTED.into());
        }

        let store = Store::open(dir.path())?;
        let adjust = |record: &mut PageRecord| {
            record.findings.extend(policy::over_budget(&budget, record));
            if orphans.contains(&record.url) {
                // The user did not ask for it, so robots.txt may well forbid it.
                record.findings.retain(|finding| finding.code != "broken-target");
                record
                    .findings
                    .extend((record.state == State::Indexed).then(cutline_audit::orphan));
            }
            policy::drop_ignored(&ignore, record);
        };
        let mut checked =
            Checked { fail_on, is_whole_site: ending == Ending::Finished, ..Checked::default() };
        let mut unrendered = 0;
        for_each_audited_with(&store, adjust, |mut record| {
            checked.pages += u64::from(record.role == Role::Page && record.raw.is_some());
            unrendered += u64::from(lacks_a_render(&record));
            for finding in std::mem::take(&mut record.findings) {
                let place = folder.as_mut().and_then(|it| it.place(&record.url, finding.offset));
                let mut entry = Entry::new(&record, finding, place);
                entry.known = accepted.admits(&entry);
                checked.findings.push(entry);
            }
            anyhow::Ok(())
        })?;

        let mut obstacle = obstacle(&store, &options, &setup.urls)?;
        if unrendered > 0 {
            let pages = counted(unrendered, "page");
            let reason =
                format!("{pages} could not be rendered; --render never checks the HTML alone");
            obstacle.get_or_insert(Obstacle::NotDone(reason));
        }
        if let Some(path) = write_baseline.filter(|_| obstacle.is_none()) {
            Baseline::write(&path, origin, &checked.findings)?;
            checked.findings.iter_mut().for_each(|entry| entry.known = true);
        } else if obstacle.is_none() && checked.is_whole_site && accepted.unmet() > 0 {
            let unmet = counted(accepted.unmet(), "finding");
            messages::note(&format!(
                "The baseline has {unmet} that the site does not; --write-baseline tidies it."
            ));
        }
        if let Some(Obstacle::ErrorPage(reason) | Obstacle::NotDone(reason)) = &obstacle {
            checked.obstacle = Some(reason.clone());
        }
        checked.passed = obstacle.is_none() && checked.failures().next().is_none();
        print(&checked, format, output.as_deref())?;
        match obstacle {
            Some(Obstacle::NotDone(reason)) => Err(anyhow!(reason)),
            _ => Ok(if checked.passed { ExitCode::SUCCESS } else { FAILED.into() }),
        }
    }
}

struct Survey {
    ending: Ending,
    /// The pages of the folder that no link reached.
    orphans: HashSet<String>,
}

/// Crawls the targets into `store`, and then the pages of the folder that they did not lead to.
async fn survey(
    platform: &Platform,
    targets: &[Url],
    options: &CrawlOptions,
    folder: Option<&Folder>,
    store: &Path,
) -> anyhow::Result<Survey> {
    let crawl = async |targets: Vec<Url>| {
        let crawl = platform.crawl(targets, options.clone()).map_err(usage)?;
        progress::run(crawl.handle(), crawl.run(store.to_owned())).await
    };
    let ending = crawl(targets.to_vec()).await?.ending;
    let mut survey = Survey { ending, orphans: HashSet::new() };
    let is_whole =
        ending == Ending::Finished && options.max_depth.is_none() && options.include.is_empty();
    let Some(folder) = folder.filter(|_| is_whole && targets.iter().any(Folder::is_root)) else {
        return Ok(survey);
    };
    let mut orphans = folder.unreached(&Store::open(store)?)?;
    orphans.retain(|url| !options.exclude.iter().any(|pattern| pattern.matches(url.as_str())));
    if !orphans.is_empty() {
        survey.orphans = orphans.iter().map(Url::to_string).collect();
        survey.ending = crawl([targets, &orphans].concat()).await?.ending;
    }
    Ok(survey)
}

fn lacks_a_render(record: &PageRecord) -> bool {
    (record.render.is_some() && record.rendered.is_none() && record.state != State::Redirected)
        || record.lost_rendered.as_ref().is_some_and(|loss| loss.failure.is_some())
}

/// Each client must get a page from at least one target.
fn obstacle(
    store: &Store,
    options: &CrawlOptions,
    targets: &[Url],
) -> anyhow::Result<Option<Obstacle>> {
    'clients: for client in &options.clients {
        let mut obstacle = None;
        for target in targets {
            let mut page = store.page(&client.name, target.as_str())?;
            for _ in 0..MAX_HOPS {
                let Some(hop) = page.take_if(|page| page.state == State::Redirected) else { break };
                page = store.page(&client.name, &hop.final_url)?;
            }
            let Some(page) = page else { continue };
            let reason =
                format!("{}: {}", page.url, page.reason.as_deref().unwrap_or("not fetched"));
            obstacle = match page.state {
                State::Indexed | State::Fetched | State::Duplicate | State::Noindex => {
                    continue 'clients;
                }
                State::Gone | State::Failed if page.fetch.is_some() => {
                    obstacle.or(Some(Obstacle::ErrorPage(format!("no target is a page; {reason}"))))
                }
                _ => obstacle
                    .or(Some(Obstacle::NotDone(format!("no target could be fetched; {reason}")))),
            };
        }
        return Ok(obstacle.or(Some(Obstacle::NotDone("no target could be fetched".to_owned()))));
    }
    Ok(None)
}

fn print(checked: &Checked, mut format: Format, file: Option<&Path>) -> anyhow::Result<()> {
    if let Some(path) = file {
        let write = |file: File| {
            let (mut out, has_colour) = (BufWriter::new(file), console::colors_enabled());
            console::set_colors_enabled(false);
            let written = checked.write(&mut out, format).and_then(|()| out.flush());
            console::set_colors_enabled(has_colour);
            written
        };
        File::create(path)
            .and_then(write)
            .with_context(|| format!("cannot write {}", path.display()))?;
        format = Format::Text;
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match checked.write(&mut out, format).and_then(|()| out.flush()) {
        // A reader that has seen enough must not turn a failed gate into a success.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

fn severity() -> impl TypedValueParser<Value = Severity> {
    clap::builder::PossibleValuesParser::new(["error", "warning", "note"])
        .try_map(|name| name.parse::<Severity>())
}
