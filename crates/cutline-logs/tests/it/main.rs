//! Logs in, reports out.

mod agents;
mod conformance;
mod falls;
mod files;
mod formats;
mod limits;
mod nginx;

use cutline_core::Clients;
use cutline_logs::{Analysis, Options, Report, report::Crawler};
use jiff::Timestamp;

const GOOGLEBOT: &str = "Mozilla/5.0 (Linux; Android 6.0.1) Mobile (compatible; Googlebot/2.1)";
/// 2026-03-01, at midnight.
const START: i64 = 1_772_323_200;

fn read_with(log: impl AsRef<[u8]>, set: impl FnOnce(&mut Options)) -> Report {
    let mut options = Options::default();
    set(&mut options);
    let mut analysis = Analysis::new(Clients::built_in(), options);
    analysis.read("access.log", log.as_ref()).unwrap();
    analysis.finish()
}

fn read(log: impl AsRef<[u8]>) -> Report {
    read_with(log, |_| {})
}

#[track_caller]
fn only(report: &Report) -> &Crawler {
    let [crawler] = &*report.crawlers else { panic!("{report:#?}") };
    crawler
}

/// A line in the combined format.
#[derive(Clone, Copy)]
struct Line<'a> {
    address: &'a str,
    /// After [`START`].
    second: i64,
    path: &'a str,
    status: u16,
    bytes: u64,
    agent: &'a str,
    rest: &'a str,
}

const LINE: Line<'_> = Line {
    address: "66.249.66.1",
    second: 0,
    path: "/a",
    status: 200,
    bytes: 512,
    agent: GOOGLEBOT,
    rest: "",
};

impl Line<'_> {
    fn text(self) -> String {
        let Self { address, second, path, status, bytes, agent, rest } = self;
        let time = Timestamp::from_second(START + second).unwrap().strftime("%d/%b/%Y:%T %z");
        format!(
            "{address} - - [{time}] \"GET {path} HTTP/1.1\" {status} {bytes} \"-\" \"{agent}\" {rest}\n"
        )
    }
}
