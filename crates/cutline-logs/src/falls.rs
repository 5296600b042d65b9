//! Errors or slowness that came before a fall in crawling.
//!
//! Both are judged against the crawler's own recent past. A fall must go below anything in that
//! past, so a crawler that comes in bursts, or rests at night, has to fall further to be reported.

use crate::{
    report::{Fall, Trouble},
    timeline::{DAY, HOUR, MINUTE, RowId, Tally, Timeline, timestamp},
};

/// The lengths of period that are searched, each with the periods of past that it needs. A fall
/// that shows at several is reported at the first.
const SCALES: [(i64, usize); 3] = [(HOUR, 24), (5 * MINUTE, 24), (DAY, 7)];
/// The most periods of past that count: a week of hours, or a day of five minutes.
const MAX_PAST: usize = 288;
/// A fall lasts at least this many periods, and starts within as many of the trouble's end.
const WINDOW: usize = 3;
/// With fewer requests than this in a usual window, a halving can be chance.
const MIN_REQUESTS: f64 = 60.0;
/// Fewer errors or slow responses than this in a period are not trouble.
const MIN_RESPONSES: u64 = 5;

type Period = (i64, Tally);

pub(crate) fn find(timeline: &Timeline, row: RowId) -> Vec<Fall> {
    let mut falls: Vec<Fall> = Vec::new();
    for (length, min_past) in SCALES.into_iter().filter(|(length, _)| *length >= timeline.length())
    {
        // The log starts and ends partway through a period.
        let [_, periods @ .., _] = &*timeline.series(row, length) else { continue };
        for fall in (Search { periods, length }).run(min_past) {
            let is_over_by =
                |a: &Fall, b: &Fall| a.recovered_at.is_some_and(|at| at <= b.trouble_from);
            if falls.iter().all(|other| is_over_by(other, &fall) || is_over_by(&fall, other)) {
                falls.push(fall);
            }
        }
    }
    falls.sort_by_key(|fall| fall.trouble_from);
    falls
}

/// What is usual for a crawler.
struct Usual {
    total: Tally,
    /// Requests in a window: the median, and the fewest.
    median: f64,
    fewest: f64,
}

impl Usual {
    fn of(past: &[Period]) -> Self {
        let mut windows: Vec<_> = past.windows(WINDOW).map(requests).collect();
        let (fewest, middle) = (windows.iter().copied().min().unwrap_or(0), windows.len() / 2);
        let median = *windows.select_nth_unstable(middle).1;
        Self { total: sum(past), median: median as f64, fewest: fewest as f64 }
    }

    fn trouble(&self, tally: &Tally) -> Option<Trouble> {
        let has_errors = tally.errors >= MIN_RESPONSES
            && tally.error_share() >= f64::max(0.1, 3.0 * self.total.error_share());
        let times = tally.typical_ms().zip(self.total.typical_ms());
        let is_slow = tally.timed >= MIN_RESPONSES
            && times.is_some_and(|(now, usual)| now >= f64::max(2.0 * usual, usual + 200.0));
        has_errors.then_some(Trouble::Errors).or(is_slow.then_some(Trouble::Slowness))
    }

    fn is_fall(&self, window: &[Period]) -> bool {
        let ceiling = f64::min(0.5 * self.median, 0.6 * self.fewest);
        self.median >= MIN_REQUESTS && requests(window) as f64 <= ceiling && ceiling > 0.0
    }

    fn is_low(&self, (_, tally): &Period) -> bool {
        (tally.requests * WINDOW as u64) as f64 <= 0.5 * self.median
    }

    fn is_recovered(&self, (_, tally): &Period) -> bool {
        (tally.requests * WINDOW as u64) as f64 >= 0.75 * self.median
    }
}

struct Search<'a> {
    periods: &'a [Period],
    length: i64,
}

impl Search<'_> {
    fn run(&self, min_past: usize) -> Vec<Fall> {
        let (mut falls, mut past, mut at) = (Vec::new(), Vec::new(), 0);
        while at < self.periods.len() {
            let recent = &past[past.len().saturating_sub(MAX_PAST)..];
            let (_, Tally { errors, timed, .. }) = self.periods[at];
            let may_be_trouble = errors.max(timed) >= MIN_RESPONSES;
            let usual = (may_be_trouble && recent.len() >= min_past).then(|| Usual::of(recent));
            if let Some((fall, end)) = usual.and_then(|usual| self.fall_after(at, &usual)) {
                falls.push(fall);
                at = end;
            } else {
                past.push(self.periods[at]);
                at += 1;
            }
        }
        falls
    }

    /// The fall that follows trouble starting in the period `first`, and the period that ends it.
    fn fall_after(&self, first: usize, usual: &Usual) -> Option<(Fall, usize)> {
        let periods = self.periods;
        let trouble = usual.trouble(&periods[first].1)?;
        if usual.is_low(&periods[first - 1]) {
            // The fall came first.
            return None;
        }
        let is_troubled = |(_, tally): &&Period| usual.trouble(tally).is_some();
        let calm = first + periods[first..].iter().take_while(is_troubled).count();

        // A window with a hole in it may only be a log file that is missing.
        let is_whole = |w: &[Period]| w[WINDOW - 1].0 - w[0].0 == (WINDOW as i64 - 1) * self.length;
        let window = |at: usize| periods.get(at..at + WINDOW).filter(|window| is_whole(window));
        let low = (first + 1..calm + WINDOW)
            .find(|&at| window(at).is_some_and(|w| usual.is_fall(w) && usual.is_low(&w[0])))?;
        let is_soon = periods[low].0 - periods[calm - 1].0 <= WINDOW as i64 * self.length;
        let recovered = periods[low + WINDOW..].iter().position(|p| usual.is_recovered(p));
        let end = recovered.map_or(periods.len(), |after| low + WINDOW + after);

        let (during, fallen) = (sum(&periods[first..calm]), &periods[low..end]);
        let hourly = |requests: f64, periods: usize| {
            requests * HOUR as f64 / (periods as i64 * self.length) as f64
        };
        let fall = Fall {
            trouble,
            trouble_from: timestamp(periods[first].0),
            trouble_to: timestamp(periods[calm - 1].0 + self.length),
            error_share: during.error_share(),
            usual_error_share: usual.total.error_share(),
            typical_ms: during.typical_ms(),
            usual_ms: usual.total.typical_ms(),
            fell_at: timestamp(periods[low].0),
            recovered_at: periods.get(end).map(|&(start, _)| timestamp(start)),
            requests_per_hour: hourly(requests(fallen) as f64, fallen.len()),
            usual_requests_per_hour: hourly(usual.median, WINDOW),
        };
        is_soon.then_some((fall, end))
    }
}

fn sum(periods: &[Period]) -> Tally {
    periods.iter().map(|&(_, tally)| tally).sum()
}

fn requests(periods: &[Period]) -> u64 {
    periods.iter().map(|(_, tally)| tally.requests).sum()
}
