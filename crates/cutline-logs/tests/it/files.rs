use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn lines(count: i64, step: i64) -> Vec<String> {
    let line = |n: i64| {
        let (path, rest) = (&format!("/{}", n % 300), &format!("{}ms", n % 77));
        Line { second: n * step, path, bytes: 2_000_000 + n as u64 % 1000, rest, ..LINE }.text()
    };
    (0..count).map(line).collect()
}

#[test]
fn packing_and_line_endings_change_nothing() {
    let lines = lines(100, 60);
    let text = lines.concat();
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        gzip(&text),
        [gzip(&lines[..30].concat()), gzip(&lines[30..].concat())].concat(),
        format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end()).into_bytes(),
        utf16,
    ] {
        assert_eq!(read(bytes), read(&text));
    }
}

#[test]
fn the_order_of_files_and_lines_changes_nothing() {
    let mut lines = lines(3000, 1800);
    let in_order = read(lines.concat());
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    let mut analysis = Analysis::new(Clients::built_in(), Options::default());
    for file in lines.chunks(700) {
        analysis.read("part", file.concat().as_bytes()).unwrap();
    }
    assert_eq!(analysis.finish(), in_order);
    assert_eq!((in_order.period_seconds, only(&in_order).periods.len()), (3600, 1500));
}

#[test]
fn any_span_of_time_fits() {
    let report = read(lines(5000, 500 * 86_400).concat());
    let periods = &only(&report).periods;
    assert!(periods.len() <= 2400);
    assert_eq!(periods.iter().map(|period| period.requests).sum::<u64>(), 5000);
}

#[test]
fn a_torn_gzip_file_is_counted_as_far_as_it_goes() {
    let packed = gzip(&lines(3000, 1).concat());
    let report = read(&packed[..packed.len() / 2]);
    assert!((1000..2000).contains(&report.requests), "{}", report.requests);
    assert_eq!(report.damaged[0].after_line, report.requests);
}

#[test]
fn other_compression_is_named() {
    let mut analysis = Analysis::new(Clients::built_in(), Options::default());
    let error = analysis.read("log.zst", &b"\x28\xb5\x2f\xfd...."[..]).unwrap_err();
    assert!(error.to_string().contains("zstdcat"));
}

#[test]
fn joined_files_may_each_have_a_byte_order_mark() {
    let line = r#"{"time": "2026-03-01T10:00:00Z", "status": 200}"#;
    assert_eq!(read(format!("\u{feff}{line}\r\n").repeat(2)).requests, 2);
}
