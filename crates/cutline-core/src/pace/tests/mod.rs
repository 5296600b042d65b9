//! The controller against seeded models of servers.

mod simulation;

use std::ops::RangeInclusive;

use self::simulation::{Dice, Workers, run, served};
use super::*;

const EIGHT: Ceiling = Ceiling { connections: 8, rate: None };
const TWO_SECONDS: Option<Duration> = Some(Duration::from_secs(2));

/// Checks that each figure from `measure` is within its bounds, for each of many seeds.
#[track_caller]
fn always<const N: usize>(
    what: &str,
    bounds: [RangeInclusive<f64>; N],
    measure: impl Fn(&mut Dice) -> [f64; N],
) {
    let runs: Vec<_> = (0..16).map(|seed| measure(&mut Dice(seed))).collect();
    for (at, bounds) in bounds.into_iter().enumerate() {
        let figures: Vec<f64> = runs.iter().map(|figures| figures[at]).collect();
        let within = figures.iter().all(|figure| bounds.contains(figure));
        assert!(within, "{what}, figure {at}: {figures:.2?} are not all within {bounds:?}");
    }
}

#[test]
fn a_server_is_used_to_its_capacity_and_no_further() {
    for (count, service) in [(1, 0.05), (2, 0.2), (4, 0.05), (6, 0.1), (12, 0.1)] {
        always(&format!("{count} workers"), [0.8..=1.05, 0.9..=1.3], |dice| {
            let (mut workers, sigma) = (Workers::default(), 0.1 * dice.unit().powi(4));
            let log = run(Ceiling::LOOPBACK, 45.0, |now, _| {
                served(workers.serve(count, now, service * dice.jitter(sigma)))
            });
            [
                log.rate(15.0..45.0) * service / count as f64,
                log.median_latency(15.0..45.0) / service,
            ]
        });
    }
}

#[test]
fn the_pace_follows_capacity_down_and_up() {
    always(
        "use, latency, latency after the fall, use after the return",
        [0.8..=1.05, 0.9..=1.3, 0.9..=1.3, 0.8..=1.05],
        |dice| {
            let (mut workers, sigma) = (Workers::default(), 0.1 * dice.unit().powi(4));
            let fall = 5.0 + 10.0 * dice.unit();
            let log = run(Ceiling::LOOPBACK, fall + 25.0, |now, _| {
                let count = if (fall..fall + 15.0).contains(&now) { 1 } else { 4 };
                served(workers.serve(count, now, 0.05 * dice.jitter(sigma)))
            });
            [
                log.rate(0.0..5.0) / 80.0,
                log.median_latency(0.0..5.0) / 0.05,
                log.median_latency(fall + 7.0..fall + 15.0) / 0.05,
                log.rate(fall + 23.0..fall + 25.0) / 80.0,
            ]
        },
    );
}

#[test]
fn a_jittery_server_with_few_workers_is_not_swamped() {
    always("open, pages a second of 70.6", [3.5..=6.5, 60.0..=73.0], |dice| {
        let mut workers = Workers::default();
        let log = run(Ceiling::LOOPBACK, 80.0, |now, _| {
            served(workers.serve(4, now, 0.05 * dice.jitter(0.5)))
        });
        [log.mean_open(20.0..80.0), log.rate(20.0..80.0)]
    });
}

#[test]
fn a_healthy_server_is_not_slowed_whatever_its_nature() {
    type Nature = fn(&mut Dice, u64) -> f64;
    let natures: [(&str, Nature); 5] = [
        ("slow", |dice, _| 2.0 * dice.jitter(0.1)),
        ("jittery", |dice, _| 0.2 * dice.jitter(0.5)),
        ("wild", |dice, _| 0.2 * dice.jitter(1.2)),
        ("mixed", |dice, _| if dice.unit() < 0.3 { 0.8 } else { 0.03 }),
        ("sectioned", |dice, n| [0.05, 0.4][n as usize / 500 % 2] * dice.jitter(0.1)),
    ];
    for (name, nature) in natures {
        always(name, [6.0..=8.0], |dice| {
            [run(EIGHT, 250.0, |_, n| served(nature(dice, n))).mean_open(100.0..250.0)]
        });
    }
}

#[test]
fn our_own_stalls_do_not_slow_a_quick_server() {
    always("open", [6.0..=8.0], |dice| {
        let mut stalled_until = 0.0_f64;
        let log = run(Ceiling::LOOPBACK, 4.0, |now, _| {
            if dice.unit() < 0.02 {
                stalled_until = now + 0.01 * dice.jitter(1.0);
            }
            served((stalled_until - now).max(0.0) + 0.0005 * dice.jitter(1.0))
        });
        [log.mean_open(0.0..4.0)]
    });
}

#[test]
fn a_host_that_gets_slower_is_given_room() {
    always("fewest open", [1.0..=4.0], |dice| {
        let latency = |now| if now < 20.0 { 0.05 } else { 0.4 };
        let log = run(EIGHT, 32.0, |now, _| served(latency(now) * dice.jitter(0.05)));
        [log.within(20.0..32.0).map(|sent| sent.open).min().unwrap().into()]
    });
}

#[test]
fn five_seconds_of_refusal_cost_few_requests() {
    for latency in [0.003, 0.015] {
        always("refused, open afterwards", [3.0..=12.0, 2.0..=8.0], |dice| {
            let start = dice.unit().powi(3) * 2.0;
            let log = run(Ceiling::LOOPBACK, start + 9.0, |now, _| match now - start {
                0.0..5.0 => (latency, Outcome::Refused(TWO_SECONDS)),
                _ => served(latency * dice.jitter(0.1)),
            });
            [log.refused() as f64, log.mean_open(start + 8.0..start + 9.0)]
        });
    }
}

#[test]
fn a_rate_limit_is_found_and_kept() {
    for (allowed, pause) in [(2.0, None), (5.0, TWO_SECONDS), (50.0, None)] {
        let (mut tokens, mut filled) = (allowed, 0.0);
        let log = run(Ceiling::LOOPBACK, 300.0, |now, _| {
            tokens =
                f64::min(allowed, tokens + (now - std::mem::replace(&mut filled, now)) * allowed);
            if tokens < 1.0 {
                return (0.005, Outcome::Refused(pause));
            }
            tokens -= 1.0;
            served(0.005)
        });
        let (used, refused) = (log.rate(0.0..300.0) / allowed, log.refused());
        assert!(used > 0.7 && refused < 25, "{allowed} a second: used {used}, {refused} refused");
    }
}

#[test]
fn a_few_broken_urls_do_not_cripple_a_host() {
    always("open", [7.0..=8.0], |dice| {
        let log = run(EIGHT, 60.0, |_, _| match dice.unit() {
            ..0.1 => (0.05, Outcome::Broken((dice.unit() * 10.0) as u64)),
            _ => served(0.05),
        });
        [log.mean_open(0.0..60.0)]
    });
    let section = run(EIGHT, 20.0, |_, n| {
        if (200..220).contains(&n) { (0.05, Outcome::Broken(n)) } else { served(0.05) }
    });
    assert!(section.rate(15.0..20.0) > 140.0, "{}", section.rate(15.0..20.0));
}

#[test]
fn an_outage_is_probed_gently_and_recovered_from() {
    for failure in [Outcome::Unavailable, Outcome::Broken, |_| Outcome::Refused(None)] {
        let log = run(EIGHT, 120.0, |now, n| {
            if (10.0..70.0).contains(&now) { (0.001, failure(n)) } else { served(0.05) }
        });
        assert!(log.within(10.0..70.0).count() < 60, "{}", log.within(10.0..70.0).count());
        assert!(log.within(15.0..70.0).all(|sent| sent.open == 1));
        assert!(log.rate(110.0..120.0) > 140.0);
    }
}

#[test]
fn other_4xx_change_nothing() {
    let log = run(
        EIGHT,
        20.0,
        |now, _| if now < 10.0 { served(0.005) } else { (0.9, Outcome::Declined) },
    );
    assert_eq!(log.mean_open(10.0..20.0), 8.0);
}

#[test]
fn no_two_seconds_exceed_the_rate() {
    for rate in [0.2, 0.499, 1.0, 3.3, 10.0, 10.1, 47.0, 400.0] {
        let mut dice = Dice(1);
        let ceiling = Ceiling { connections: 8, rate: Some(rate) };
        let log = run(ceiling, 20.0, |_, _| served(0.004 * dice.jitter(2.0))).0;
        for (first, sent) in log.iter().enumerate() {
            let count = log[first..].partition_point(|later| later.at <= sent.at + 2.0) as f64;
            assert!(count <= 2.0 * rate + f64::max(1.0, 0.2 * rate), "{count} at {rate} a second");
        }
        assert!(log.len() as f64 > rate * 10.0);
    }
}

#[test]
fn a_hold_is_capped_sampled_and_remembered() {
    let (now, clock) = (Instant::now(), Timestamp::UNIX_EPOCH);
    let mut pace = Pace::new(Ceiling::HOST, now);
    let turn = pace.start(now).unwrap();
    pace.finish(turn, Outcome::Refused(Some(Duration::MAX)), now);
    assert_eq!(pace.start(now).unwrap_err(), Wait::Until(now + MAX_RETRY_AFTER));
    let sample = pace.sample("a.example", now, clock).unwrap();
    assert_eq!(
        (sample.change, sample.errors, sample.held_ms),
        (Some(Change::RetryAfter), 1, 3_600_000)
    );

    let minute = Duration::from_secs(60);
    let mut later = Pace::new(Ceiling::HOST, now);
    later.restore(&pace.state("a.example", now, clock), now, clock + minute);
    assert_eq!((later.held_for(now), later.connections()), (Some(MAX_RETRY_AFTER - minute), 1));
}
