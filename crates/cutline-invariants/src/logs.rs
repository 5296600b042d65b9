//! Access logs. The input is the log.

use cutline_core::Clients;
use cutline_logs::{Analysis, Options, Ranges, Report, TimeUnit};

use crate::{BOM, gzip, pick, unmarked, utf16};

/// Every line is counted once, the totals agree, and neither the order of the lines nor the way
/// in which the log was saved changes anything.
pub fn check(log: &[u8]) {
    let options = options(pick(log, 7));
    let analyse = |log: &[u8]| {
        let mut analysis = Analysis::new(Clients::built_in(), options.clone());
        analysis.read("log", log).ok().map(|()| analysis.finish())
    };
    let Some(report) = analyse(log) else { return };
    check_totals(&report);

    let Some(text) = unmarked(log) else { return };
    let lines = text.split('\n').map(|line| line.trim_start_matches(BOM).trim_ascii());
    let unreadable: u64 = report.unreadable.iter().map(|remark| remark.lines).sum();
    assert_eq!(report.requests + unreadable, lines.filter(|line| !line.is_empty()).count() as u64);

    for saved in [gzip(log), utf16(&text.replace('\n', "\r\n"))] {
        assert_eq!(analyse(&saved).as_ref(), Some(&report));
    }
    let reversed: String = text.rsplit('\n').flat_map(|line| ["\n", line]).collect();
    assert_eq!(analyse(reversed.as_bytes()).unwrap().crawlers, report.crawlers);
}

fn options(choices: usize) -> Options {
    let mut options = Options::default();
    options.forwarded = choices & 1 > 0;
    options.time_unit = (choices & 2 > 0).then_some(TimeUnit::Milliseconds);
    options.google = (choices & 4 > 0).then(|| {
        let mut ranges = Ranges::default();
        ranges.add(r#"{"prefixes": [{"ipv4Prefix": "66.249.66.0/24"}]}"#).unwrap();
        ranges
    });
    options
}

fn check_totals(report: &Report) {
    assert!(report.from <= report.to);
    assert_eq!(report.from.is_some(), report.requests > 0);
    for crawler in &report.crawlers {
        assert_eq!(crawler.statuses.values().sum::<u64>(), crawler.requests);
        assert_eq!(crawler.periods.iter().map(|p| p.requests).sum::<u64>(), crawler.requests);
        assert!(crawler.periods.is_sorted_by(|earlier, later| earlier.at < later.at));
        assert!(crawler.periods.iter().all(|period| Some(period.at) <= report.to));
        assert!(crawler.median_ms <= crawler.p95_ms);
        let large = crawler.near_limit + crawler.past_limit;
        assert!(crawler.large.len() as u64 <= large && large <= crawler.requests);
    }
}
