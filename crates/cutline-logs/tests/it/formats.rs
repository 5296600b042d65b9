use cutline_logs::{
    TimeUnit,
    report::{Caveat, Fault},
};
use proptest::prelude::*;

use crate::*;

/// Each is the same request: at midnight, for 3,000,000 bytes.
const SPELLINGS: [(&str, &str); 9] = [
    (
        "/a?b",
        r#"::1 - - [01/Mar/2026:00:00:00 +0000] "GET /a?b HTTP/2.0" 200 3000000 "-" "Googlebot/2.1""#,
    ),
    (
        "/a",
        r#"a.example - Jo [x] Do [28/Feb/2026:19:00:00 -0500] "GET /a" 200 3000000 "\"\\" "Googlebot/2.1" "-""#,
    ),
    (
        "shop:443/a",
        r#"shop:443 1.2.3.4 - - [01/Mar/2026:00:00:00 +0000] "GET /a HTTP/1.1" 200 3000000 "-" "Googlebot/2.1""#,
    ),
    (
        "/a",
        r#"Mar  1 00:00:00 web nginx: 1.2.3.4 - - [2026-03-01T01:00:00+01:00] "GET /a HTTP/1.1" 200 3000000 "" "Googlebot/2.1""#,
    ),
    (
        "/a",
        r#"{"time_local":"01/Mar/2026:00:00:00 +0000","request":"GET /a HTTP/1.1","status":"200","body_bytes_sent":"3000000","http_user_agent":"Googlebot/2.1"}"#,
    ),
    (
        "/a",
        r#"{"@timestamp":"2026-03-01T00:00:00.5Z","path":"\/a","statusCode":200,"bytes":3000000,"userAgent":"Googlebot\/2.1","referer":null}"#,
    ),
    (
        "shop/a",
        r#"{"ts":1772323200.25,"request":{"host":"shop","uri":"/a","headers":{"User-Agent":["Googlebot/2.1"]}},"size":3000000,"status":200}"#,
    ),
    (
        "/a?b",
        r#"{"timestamp":1772323200000,"uri":"/x","request_uri":"/a?b","status":200,"bytes_sent":3000000,"ua":"Googlebot/2.1"}"#,
    ),
    (
        "/a",
        r#"{"time":"2026-03-01 00:00:00","url":"/a","status":200.0,"size":3000000.0,"agent":"Googlebot/2.1"}"#,
    ),
];

#[test]
fn every_spelling_gives_the_same_request() {
    for (url, line) in SPELLINGS {
        let report = read(line);
        let crawler = only(&report);
        assert_eq!(report.from.unwrap().as_second(), START, "{line}");
        assert_eq!((&*crawler.name, crawler.statuses[&200]), ("googlebot-desktop", 1), "{line}");
        assert_eq!((&*crawler.large[0].url, crawler.bytes), (url, 3_000_000), "{line}");
    }
    assert_eq!(read(SPELLINGS[8].1).caveats[0].kind, Caveat::TakenAsUtc);
}

#[test]
fn the_common_format_has_no_agent() {
    let report = read(r#"1.2.3.4 - - [01/Mar/2026:00:00:00 +0000] "-" 408 -"#);
    assert_eq!((&*only(&report).name, only(&report).bytes), ("no user agent", 0));
}

fn timing(report: &Report) -> (Option<f64>, Option<Caveat>) {
    (only(report).periods[0].mean_ms, report.caveats.first().map(|remark| remark.kind))
}

#[test]
fn a_response_time_is_read_only_if_its_unit_is_known() {
    let (micros, millis) = (Some(TimeUnit::Microseconds), Some(TimeUnit::Milliseconds));
    for (rest, unit, field, expected) in [
        ("", None, None, (None, None)),
        (r#""1.2.3.4""#, None, None, (None, None)),
        ("0.250", None, None, (Some(250.0), Some(Caveat::TakenAsSeconds))),
        (
            r#""-" 734 1772323200.123 0.250 0.100"#,
            None,
            None,
            (Some(250.0), Some(Caveat::TakenAsSeconds)),
        ),
        (r#"urt="0.100" rt=0.250"#, None, None, (Some(250.0), None)),
        ("250ms", None, None, (Some(250.0), None)),
        ("duration_ms=250", micros, None, (Some(250.0), None)),
        ("250000", None, None, (None, Some(Caveat::UnknownUnit))),
        ("D=250000", None, None, (None, Some(Caveat::UnknownUnit))),
        ("250000", micros, None, (Some(250.0), None)),
        ("250.000", millis, None, (Some(250.0), None)),
        ("250000", Some(TimeUnit::Seconds), None, (None, Some(Caveat::TimeTooLong))),
        ("431 9000 250000", micros, None, (None, Some(Caveat::SeveralNumbers))),
        ("431 9000 250000", micros, Some("3"), (Some(250.0), None)),
        ("rt=0.100 took_ms=250", None, Some("took_ms"), (Some(250.0), None)),
        ("rt=0.100", None, Some("took"), (None, Some(Caveat::NoTimeField))),
    ] {
        let report = read_with(Line { rest, ..LINE }.text(), |options| {
            (options.time_unit, options.time_field) = (unit, field.map(str::to_owned));
        });
        assert_eq!(timing(&report), expected, "{rest}");
    }
    for (member, expected) in [
        (r#""request_time":0.25"#, (Some(250.0), None)),
        (r#""request_time":"0.250""#, (Some(250.0), None)),
        (r#""responseTimeMs":250"#, (Some(250.0), None)),
        (r#""latency":"0.25s""#, (Some(250.0), None)),
        (r#""duration":250"#, (None, Some(Caveat::UnknownUnit))),
        (r#""duration":250.125"#, (None, Some(Caveat::UnknownUnit))),
    ] {
        let line = format!(r#"{{"ts":{START},"status":200,"size":1,{member}}}"#);
        assert_eq!(timing(&read(line)), expected, "{member}");
    }
}

#[test]
fn percentiles_are_within_about_a_hundredth() {
    let lines = (1..=1000).map(|ms| Line { rest: &format!("{ms}ms"), ..LINE }.text());
    let report = read(lines.collect::<String>());
    assert!((only(&report).median_ms.unwrap() / 500.0 - 1.0).abs() < 0.011);
    assert!((only(&report).p95_ms.unwrap() / 950.0 - 1.0).abs() < 0.011);
    assert_eq!(only(&report).periods[0].mean_ms, Some(500.5));
}

#[test]
fn unreadable_lines_are_counted_and_placed() {
    let good = LINE.text();
    for (bad, fault) in [
        ("2026/03/01 00:00:00 [error] 7#7: open() failed", Fault::Format),
        (&good[..good.len() - 9], Fault::Incomplete),
        (&good.repeat(2).replace('\n', "\r"), Fault::Joined),
        (&good.replace("Mar", "Mrz"), Fault::Time),
        (&good.replace(" 200 ", " OK "), Fault::Status),
        (&good.replace(" 512 ", " 1,5 "), Fault::Size),
        (r#"{"status":200"#, Fault::Json),
        (r#"{"time":"01/02/2026 10:00","status":200}"#, Fault::Time),
        (&"x".repeat(200_000), Fault::TooLong),
    ] {
        let report = read(format!("{good}\n{}{good}", format!("{}\n", bad.trim_end()).repeat(5)));
        let [remark] = &*report.unreadable else { panic!("{bad}") };
        assert_eq!((report.requests, remark.kind, remark.lines), (2, fault, 5));
        assert_eq!(remark.examples.iter().map(|e| e.line).collect::<Vec<_>>(), [3, 4, 5]);
    }
}

proptest! {
    #![proptest_config(cutline_testkit::seeded(500))]

    #[test]
    fn a_mangled_line_is_read_or_counted(
        spelling in 0..SPELLINGS.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), r#"["\\\[\]{ =é9.-]{0,3}|9{20}"#), 1..4),
    ) {
        let mut line = SPELLINGS[spelling].1.to_owned();
        for (index, text) in edits {
            let at = line.floor_char_boundary(index.index(line.len()));
            line.replace_range(at..line.ceil_char_boundary(at + 1), &text);
        }
        let report = read(&line);
        prop_assert_eq!(report.requests + report.unreadable.len() as u64, 1);
    }
}
