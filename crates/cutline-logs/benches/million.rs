//! Lines a CPU-second and peak memory, beside a simple baseline: `cargo bench -p cutline-logs`.
//!
//! The baseline is the usual script: a regular expression for each line, and counts by agent and
//! status. Each case runs in a process of its own, so that the peak memory is its own.

use std::{
    collections::HashMap,
    env,
    error::Error,
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Write},
    process::Command,
};

use cpu_time::ProcessTime;
use cutline_core::Clients;
use cutline_logs::{Analysis, Options, Ranges};
use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;

const LINES: u64 = 1_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, reader, path] = &*env::args().collect::<Vec<_>>() {
        return measure(reader, path);
    }
    let dir = tempfile::tempdir()?;
    println!("{:<38} {:>14} {:>12}", "Every URL differs", "lines/CPU-s", "peak memory");
    for (reader, format, lines) in [
        ("baseline", "combined", LINES),
        ("cutline", "combined", LINES / 10),
        ("cutline", "combined", LINES),
        ("cutline", "gzip", LINES),
        ("cutline", "json", LINES),
    ] {
        let path = dir.path().join(format);
        let file = File::create(&path)?;
        match format {
            "gzip" => generate(GzEncoder::new(file, Compression::fast()), lines, false)?,
            _ => generate(file, lines, format == "json")?,
        }
        let run = Command::new(env::current_exe()?).arg(reader).arg(&path).output()?;
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        print!("{reader:<9} {format:<9} {}", String::from_utf8(run.stdout)?);
        fs::remove_file(path)?;
    }
    Ok(())
}

fn measure(reader: &str, path: &str) -> Result<(), Box<dyn Error>> {
    let (file, start) = (File::open(path)?, ProcessTime::now());
    let lines = if reader == "baseline" { baseline(file)? } else { cutline(file)? };
    let rate = lines as f64 / start.elapsed().as_secs_f64();
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
    println!("{lines:>12} lines {rate:>14.0} {:>12}", peak.trim());
    Ok(())
}

fn cutline(log: File) -> Result<u64, Box<dyn Error>> {
    let mut options = Options::default();
    let google: &mut Ranges = options.google.insert(Ranges::default());
    google.add(r#"{"prefixes": [{"ipv4Prefix": "66.249.64.0/19"}]}"#)?;
    let mut analysis = Analysis::new(Clients::built_in(), options);
    analysis.read("log", log)?;
    let report = analysis.finish();
    assert_eq!(report.unreadable, []);
    Ok(report.requests)
}

fn baseline(log: File) -> Result<u64, Box<dyn Error>> {
    let combined = r#"^\S+ \S+ \S+ \[[^]]+\] "[^"]*" (\d+) \d+ "[^"]*" "([^"]*)""#;
    let (combined, mut counts) = (regex::Regex::new(combined)?, HashMap::<_, u64>::new());
    for line in BufReader::new(log).lines() {
        if let Some(fields) = combined.captures(&line?) {
            *counts.entry((fields[1].to_owned(), fields[2].to_owned())).or_default() += 1;
        }
    }
    Ok(counts.values().sum())
}

/// Ninety days of every built-in client, and as many browsers.
fn generate(out: impl Write, lines: u64, as_json: bool) -> io::Result<()> {
    let (mut out, mut rng) = (BufWriter::new(out), fastrand::Rng::with_seed(1));
    let crawlers: Vec<_> = Clients::built_in().iter().map(|client| &client.user_agent).collect();
    for line in 0..lines {
        let time = Timestamp::from_second((1_772_323_200 + line * 90 * 86_400 / lines) as i64);
        let time = time.map_err(io::Error::other)?.strftime("%d/%b/%Y:%T %z");
        let agent = match crawlers.get(rng.usize(..2 * crawlers.len())) {
            Some(&agent) => agent.clone(),
            None => format!(
                "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) \
                 Chrome/140.0.{}.0 Safari/537.36",
                rng.u16(..1000)
            ),
        };
        let address = format!("66.249.{}.{}", rng.u8(62..96), rng.u8(..));
        let request = format!("GET /shop/item-{line}?colour=green HTTP/1.1");
        let status = [404, 301, 503].get(rng.usize(..50)).unwrap_or(&200);
        let bytes = if rng.u8(..100) == 0 { rng.u32(..4_000_000) } else { rng.u32(..90_000) };
        let seconds = rng.f64();
        if as_json {
            writeln!(
                out,
                r#"{{"remote_addr":"{address}","time_local":"{time}","request":"{request}","status":{status},"body_bytes_sent":{bytes},"http_referer":"","http_user_agent":"{agent}","request_time":{seconds:.3}}}"#
            )?;
        } else {
            writeln!(
                out,
                r#"{address} - - [{time}] "{request}" {status} {bytes} "-" "{agent}" {seconds:.3}"#
            )?;
        }
    }
    out.flush()
}
