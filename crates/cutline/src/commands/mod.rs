//! The commands, a file each.

mod check;
mod clients;
mod completions;
mod crawl;
mod explain;
mod export;
mod fetch;
mod inspect;
mod keys;
mod logs;
mod man;
mod migrate;
mod reindex;
mod report;
mod robots;
mod search;
mod serve;
mod worker;

use std::process::ExitCode;

use clap::Subcommand;
use cutline_core::Clients;

use crate::output::log::LogLevel;

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Fetch, cut, render and index a site. Run again, it resumes
    Crawl(crawl::Crawl),
    /// Search the pages that were indexed
    Search(search::Search),
    /// Print what the store holds
    Export(export::Export),
    /// Print one URL's body as a client gets it
    Fetch(fetch::Fetch),
    /// Show what a client makes of one page
    Inspect(inspect::Inspect),
    /// Audit a site or a build folder, as a gate for CI
    Check(check::Check),
    /// Say what a finding's code means, or list the rules
    Explain(explain::Explain),
    /// Write what a crawl found as one HTML file
    Report(report::Report),
    /// Say whether robots.txt allows some URLs, and by which line
    Robots(robots::Robots),
    /// Show what crawlers did, from a server's access logs
    Logs(logs::Logs),
    /// List the clients and their settings
    Clients(clients::List),
    /// Build the index anew from the archive, with no network
    Reindex(reindex::Reindex),
    /// Copy the store in a folder into a cluster
    Migrate(migrate::Migrate),
    /// Run the service: the API and its web pages
    Serve(serve::Serve),
    /// Make, list and revoke the service's keys
    Keys(keys::Keys),
    /// Run a node of a cluster, which fetches, renders or both
    Worker(worker::Worker),
    /// Print a shell's script for completing commands and flags
    Completions(completions::Completions),
    /// Write the man pages into a folder
    Man(man::Man),
}

impl Command {
    /// How much it logs, if it is a service.
    pub(crate) fn log_level(&self) -> Option<LogLevel> {
        match self {
            Self::Serve(command) => Some(command.log_level),
            Self::Worker(command) => Some(command.log_level),
            _ => None,
        }
    }

    pub(crate) async fn run(self, clients: Clients) -> anyhow::Result<ExitCode> {
        match self {
            Self::Crawl(command) => return command.run(&clients).await,
            Self::Search(command) => command.run(&clients)?,
            Self::Export(command) => command.run(&clients)?,
            Self::Fetch(command) => command.run(&clients).await?,
            Self::Inspect(command) => command.run(&clients).await?,
            Self::Check(command) => return command.run(&clients).await,
            Self::Explain(command) => command.run()?,
            Self::Completions(command) => command.run()?,
            Self::Man(command) => command.run()?,
            Self::Report(command) => command.run(&clients)?,
            Self::Robots(command) => command.run(&clients).await?,
            Self::Logs(command) => command.run(&clients)?,
            Self::Clients(command) => command.run(&clients)?,
            Self::Serve(command) => command.run(clients).await?,
            Self::Keys(command) => command.run(&clients).await?,
            Self::Migrate(command) => command.run().await?,
            Self::Worker(command) => command.run().await?,
            Self::Reindex(command) => command.run(&clients).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
