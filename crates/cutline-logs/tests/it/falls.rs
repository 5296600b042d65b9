use std::ops::Range;

use cutline_logs::report::{Fall, Trouble};
use fastrand::Rng;

use crate::*;

/// How one period goes.
#[derive(Clone, Copy)]
struct Weather {
    /// The crawl, as a share of the usual.
    rate: f64,
    errors: f64,
    millis: f64,
}

const FINE: Weather = Weather { rate: 1.0, errors: 0.005, millis: 120.0 };
const HOUR: i64 = 3600;

/// About 40 requests a period, and one visitor. A period with no weather is missing from the log.
fn falls(
    seed: u64,
    length: i64,
    periods: i64,
    weather: impl Fn(i64, &mut Rng) -> Option<Weather>,
) -> Vec<Fall> {
    let (mut rng, mut log) = (Rng::with_seed(seed), String::new());
    for period in 0..periods {
        let Some(Weather { rate, errors, millis }) = weather(period, &mut rng) else { continue };
        log += &Line { second: period * length, agent: "Mozilla/5.0", ..LINE }.text();
        for _ in 0..(40.0 * rate * (0.8 + 0.4 * rng.f64())) as u32 {
            let second = period * length + rng.i64(0..length);
            let status = if rng.f64() < errors { 503 } else { 200 };
            let outlier = if rng.u8(..50) == 0 { 100.0 } else { 1.0 };
            let rest = &format!("{:.0}ms", millis * outlier * (0.5 + rng.f64()));
            log += &Line { second, status, rest, agent: "Googlebot", ..LINE }.text();
        }
    }
    read(log).crawlers.remove(0).falls
}

fn story(
    trouble: Weather,
    during: Range<i64>,
    low: Range<i64>,
) -> impl Fn(i64, &mut Rng) -> Option<Weather> {
    move |period, _| {
        let rate = if low.contains(&period) { 0.2 } else { 1.0 };
        Some(Weather { rate, ..if during.contains(&period) { trouble } else { FINE } })
    }
}

const FAILING: Weather = Weather { errors: 0.6, ..FINE };
const SLOW: Weather = Weather { millis: 1500.0, ..FINE };

#[test]
fn trouble_and_then_a_fall_is_found_once_at_any_scale() {
    for (seed, length) in (0..).zip([300, HOUR, 24 * HOUR]) {
        for (weather, trouble) in [(FAILING, Trouble::Errors), (SLOW, Trouble::Slowness)] {
            let found = falls(seed, length, 60, story(weather, 36..38, 38..48));
            let [fall] = &*found else { panic!("{length}: {found:#?}") };
            let times = [fall.trouble_from, fall.fell_at, fall.recovered_at.unwrap()];
            assert_eq!(times.map(|at| (at.as_second() - START) / length), [36, 38, 48]);
            assert_eq!(fall.trouble, trouble);
            assert!(
                (0.15..0.25).contains(&(fall.requests_per_hour / fall.usual_requests_per_hour))
            );
        }
    }
}

#[test]
fn a_crawler_that_never_returns_has_not_recovered() {
    let found = falls(1, HOUR, 50, |hour, _| {
        Some(if hour == 36 { FAILING } else { Weather { rate: f64::from(hour < 36), ..FINE } })
    });
    assert_eq!((found.len(), found[0].recovered_at, found[0].requests_per_hour), (1, None, 0.0));
}

#[test]
fn either_alone_or_the_wrong_order_is_quiet() {
    for (during, low) in [(0..0, 0..0), (36..39, 0..0), (0..0, 38..48), (30..32, 42..50)] {
        assert_eq!(falls(2, HOUR, 60, story(FAILING, during, low)), []);
    }
    for first_low in [34, 35, 36] {
        assert_eq!(falls(2, HOUR, 60, story(SLOW, 37..39, first_low..48)), [], "{first_low}");
    }
}

#[test]
fn a_missing_file_is_not_a_fall() {
    let failing = story(FAILING, 36..38, 0..0);
    assert_eq!(
        falls(3, HOUR, 70, |hour, rng| failing(hour, rng).filter(|_| !(38..60).contains(&hour))),
        []
    );
}

#[test]
fn noise_and_nights_are_quiet() {
    for seed in 0..12 {
        let noisy = |hour: i64, rng: &mut Rng| {
            let night = if seed % 2 == 0 && hour % 24 < 7 { 0.3 } else { 1.0 };
            let burst = if rng.u8(..12) == 0 { 4.0 } else { 1.0 };
            let blip = [FAILING, SLOW].get(rng.usize(..20)).copied().unwrap_or(FINE);
            Some(Weather { rate: night * burst * (0.4 + rng.f64()), ..blip })
        };
        assert_eq!(falls(seed, HOUR, 120, noisy), [], "{seed}");
    }
}
