//! `cutline worker`.

use std::{num::NonZero, time::Duration};

use anyhow::anyhow;
use clap::{Args, ValueEnum};
use cutline_cluster::WorkerOptions;
use cutline_store::cluster::ClusterCatalogue;
use tokio::sync::Notify;

use crate::{
    args::{self, FetchArgs, NatsArgs, RenderArgs, Setup, StoreArgs},
    exit::{self, usage},
    output::log::LogLevel,
};

#[derive(Debug, Args)]
// These come with each crawl.
#[command(mut_arg("render", |arg| arg.hide(true)), mut_arg("give_up_after", |arg| arg.hide(true)))]
pub(crate) struct Worker {
    #[command(flatten)]
    store: StoreArgs,
    /// The work that it takes; rendering needs a browser
    #[arg(long, value_name = "WORK", default_value = "both", ignore_case = true)]
    role: Role,
    /// How many hosts may keep it busy at once; those that it waits for do not count [default: 512]
    #[arg(long, value_name = "N")]
    hosts: Option<NonZero<usize>>,
    /// The most sockets open at once, a quarter of them idle [default: half the descriptor limit]
    #[arg(long, value_name = "N")]
    max_sockets: Option<usize>,
    /// How long its work stays its own if it falls silent [default: 15s]
    #[arg(long, value_name = "TIME", value_parser = args::period)]
    lease: Option<Duration>,
    /// The least important events that are logged, as JSON lines on standard error
    #[arg(long, value_name = "LEVEL", default_value = "info", ignore_case = true)]
    pub(super) log_level: LogLevel,
    #[command(flatten)]
    nats: NatsArgs,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    render: RenderArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Role {
    Fetch,
    Render,
    Both,
}

impl Worker {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let store = self.store.cluster()?;
        if !self.nats.is_given() {
            return Err(usage(anyhow!(
                "name the cluster's NATS servers, as --nats nats://HOST:PORT"
            )));
        }
        let cluster = self.nats.connect().await?;
        let Setup { platform, .. } = Setup::adjusted(&[], &self.fetch, &self.render, |options| {
            options.fetch.shared_pace = Some(cluster.pace());
            options.fetch.max_sockets = self.max_sockets;
        })?;
        let mut options = WorkerOptions::default();
        (options.fetches, options.renders) = (self.role != Role::Render, self.role != Role::Fetch);
        options.hosts = self.hosts.map_or(options.hosts, NonZero::get);
        options.lease = self.lease.unwrap_or(options.lease);
        let catalogue = ClusterCatalogue::open(&store).await?;
        let worker = cluster.worker(platform.clone(), catalogue, options).await;
        let worker = worker.map_err(args::cluster_error)?;

        let stop = Notify::new();
        let signals = exit::on_signal(|| {
            tracing::info!("stopping, and handing in what was fetched");
            stop.notify_one();
        })?;
        tracing::info!("the worker is ready");
        let outcome = tokio::select! {
            outcome = worker.run(stop.notified()) => outcome,
            never = signals => match never {},
        };
        platform.shutdown().await;
        Ok(outcome?)
    }
}
