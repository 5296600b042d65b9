//! The controller against seeded models of servers.

mod simulation;

use std::ops::RangeBounds;

use self::simulation::{Dice, Workers, run, served};
use super::*;

const EIGHT: Ceiling = Ceiling { connections: 8, rate: None };
const TWO_SECONDS: Option<Duration> = Some(Duration::from_secs(2));

/// Checks that `measure` is within `bounds` for each of 30 seeds.
#[track_caller]
fn always(what: &str, bounds: impl RangeBounds<f64>, measure: impl Fn(&mut Dice) -> f64) {
    let mut values: Vec<f64> = (0..30).map(|seed| measure(&mut Dice(seed))).collect();
    values.sort_by(f64::total_cmp);
    println!("{what}: {:.2} {:.2} {:.2}", values[0], values[15], values[29]);
    assert!(
        values.iter().all(|value| bounds.contains(value)) || std::env::var("SHOW").is_ok(),
        "{what}: {values:.2?}"
    );
}

#[test]
fn a_server_is_used_to_its_capacity_and_no_further() {
    for (count, service) in [(1, 0.05), (2, 0.2), (4, 0.05), (6, 0.1), (12, 0.05)] {
        let crawl = |dice: &mut Dice| {
            let mut workers = Workers::default();
            run(Ceiling::LOOPBACK, 40.0, |now, _| {
                served(workers.serve(count, now, service * dice.jitter(0.03)))
            })
        };
        let capacity = count as f64 / service;
        always(&format!("use of {count}"), 0.85.., |dice| crawl(dice).rate(15.0..40.0) / capacity);
        always(&format!("latency of {count}"), ..1.3, |dice| {
            crawl(dice).median_latency(15.0..40.0) / service
        });
    }
}

#[test]
fn the_pace_follows_capacity_down_and_up() {
    let crawl = |dice: &mut Dice| {
        let (mut workers, fall) = (Workers::default(), 5.0 + 10.0 * dice.unit());
        let log = run(Ceiling::LOOPBACK, fall + 35.0, |now, _| {
            let count = if (fall..fall + 15.0).contains(&now) { 1 } else { 4 };
            served(workers.serve(count, now, 0.05 * dice.jitter(0.03)))
        });
        (log, fall)
    };
    always("use from the start", 0.8.., |dice| crawl(dice).0.rate(0.0..5.0) / 80.0);
    always("latency after the fall", ..1.3, |dice| {
        let (log, fall) = crawl(dice);
        log.median_latency(fall + 6.0..fall + 15.0) / 0.05
    });
    always("use after the return", 0.8.., |dice| {
        let (log, fall) = crawl(dice);
        log.rate(fall + 23.0..fall + 25.0) / 80.0
    });
}

#[test]
fn a_jittery_server_with_few_workers_is_not_swamped() {
    let crawl = |dice: &mut Dice| {
        let mut workers = Workers::default();
        run(Ceiling::LOOPBACK, 120.0, |now, _| {
            served(workers.serve(4, now, 0.05 * dice.jitter(0.5)))
        })
    };
    always("jittery open", ..7.0, |dice| crawl(dice).mean_open(20.0..120.0));
    always("jittery use", 0.8.., |dice| crawl(dice).rate(20.0..120.0) / 70.6);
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
        always(name, 6.0.., |dice| {
            run(EIGHT, 400.0, |_, n| served(nature(dice, n))).mean_open(100.0..400.0)
        });
    }
}

#[test]
fn our_own_stalls_do_not_slow_a_quick_server() {
    always("stalls", 7.5..=8.0, |dice| {
        let mut stalled_until = 0.0_f64;
        let log = run(Ceiling::LOOPBACK, 4.0, |now, _| {
            if dice.unit() < 0.02 {
                stalled_until = now + 0.01 * dice.jitter(1.0);
            }
            served((stalled_until - now).max(0.0) + 0.0005 * dice.jitter(1.0))
        });
        log.mean_open(0.0..4.0)
    });
}

#[test]
fn a_host_that_gets_slower_is_given_room() {
    always("room", ..5.0, |dice| {
        let latency = |now| if now < 20.0 { 0.05 } else { 0.4 };
        run(EIGHT, 30.0, |now, _| served(latency(now) * dice.jitter(0.05))).mean_open(23.0..26.0)
    });
}

#[test]
fn five_seconds_of_refusal_cost_few_requests() {
    for latency in [0.002, 0.015] {
        let crawl = |dice: &mut Dice| {
            let start = dice.unit().powi(3) * 2.0;
            run(Ceiling::LOOPBACK, 10.0, |now, _| match now - start {
                0.0..5.0 => (latency, Outcome::Refused(TWO_SECONDS)),
                _ => served(latency * dice.jitter(0.1)),
            })
        };
        always("refused", 3.0..=12.0, |dice| crawl(dice).refused() as f64);
        always("rate after", 50.0.., |dice| crawl(dice).rate(9.0..10.0));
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
    always("broken", 7.0.., |dice| {
        let log = run(EIGHT, 60.0, |_, _| match dice.unit() {
            ..0.1 => (0.05, Outcome::Broken((dice.unit() * 10.0) as u64)),
            _ => served(0.05),
        });
        log.mean_open(0.0..60.0)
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
