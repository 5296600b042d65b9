use std::fs;
use std::path::Path;
use std::process::Command;

use cutline_core::record::{FetchRecord, Truncation};
use cutline_store::archive::{self, ArchiveError, ArchiveWriter, Capture, Location, Position};
use serde_json::{Value, json};
use tempfile::tempdir;

const URL: &str = "http://a.example/page";
const REQUEST: &[u8] = b"GET /page HTTP/1.1\r\nhost: a.example\r\n\r\n";
const PLAIN: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n";
const ENCODED: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\
                         transfer-encoding: chunked\r\nContent-Length: 99999\r\n\r\n";

fn capture(head: &[u8], body: &[u8], truncated: Option<Truncation>) -> Capture {
    let mut record = FetchRecord::default();
    (record.status, record.truncated) = (200, truncated);
    Capture::response(URL, "cutline", &record, REQUEST, head, body, Some([192, 0, 2, 1].into()))
}

fn append(writer: &mut ArchiveWriter, body: &str) -> Location {
    writer.append(&capture(PLAIN, body.as_bytes(), None)).unwrap()
}

fn body(dir: &Path, location: Location) -> String {
    String::from_utf8(archive::read(dir, location).unwrap().body).unwrap()
}

/// Runs `warcio check`, then gives each record as that library reads it.
fn read_by_warcio(file: &Path) -> Vec<Value> {
    let warcio = |args: &[&str], after: &[&str]| {
        let output = Command::new("warcio").args(args).arg(file).args(after).output();
        let output = output.expect("warcio is on PATH: run scripts/test, or `pip install warcio`");
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let checked = warcio(&["check", "--verbose"], &[]);
    let fields = "offset,warc-type,warc-record-id,warc-refers-to,warc-concurrent-to,warc-truncated,\
                  warc-target-uri,warc-identified-payload-type,\
                  http:content-length,http:content-encoding,\
                  http:cutline-original-content-encoding";
    let listed = warcio(&["index", "--fields", fields], &[]);
    let mut records: Vec<Value> = listed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(checked.matches("digest pass").count(), records.len(), "{checked}");
    for record in &mut records {
        if matches!(record["warc-type"].as_str(), Some("response" | "conversion")) {
            let payload = warcio(&["extract", "--payload"], &[record["offset"].as_str().unwrap()]);
            record["payload"] = payload.into();
        }
    }
    records
}

#[test]
fn an_independent_reader_finds_the_bytes_that_were_kept() {
    let dir = tempdir().unwrap();
    let mut writer = ArchiveWriter::open(&dir, None).unwrap().with_segment_bytes(1);
    let cut = "<p>café\r\n\r\nWARC/1.1\r\n".repeat(5000) + "<a hre";
    let page = capture(ENCODED, cut.as_bytes(), Some(Truncation::Length)).with_dom("<p>späť");
    writer.append(&page).unwrap();
    writer.append(&capture(PLAIN, b"", Some(Truncation::Decode))).unwrap();
    let committed = writer.sync().unwrap();
    append(&mut writer, "not committed");

    let export = dir.path().join("export.warc.gz");
    archive::copy_to(&dir, committed, &mut fs::File::create(&export).unwrap()).unwrap();
    let records = read_by_warcio(&export);
    let kinds = Vec::from_iter(records.iter().map(|record| record["warc-type"].as_str().unwrap()));
    assert_eq!(kinds.join(" "), "warcinfo response request conversion warcinfo response request");
    let [_, response, request, dom, _, empty, _] = &records[..] else { unreachable!() };
    assert_eq!(response["payload"], cut);
    assert_eq!(response["warc-target-uri"], URL);
    assert_eq!(response["warc-truncated"], "length");
    assert_eq!(response["http:content-length"], cut.len().to_string());
    assert_eq!(response["http:content-encoding"], Value::Null);
    assert_eq!(response["http:cutline-original-content-encoding"], "gzip");
    assert_eq!(request["warc-concurrent-to"], response["warc-record-id"]);
    assert_eq!(dom["warc-refers-to"], response["warc-record-id"]);
    assert_eq!(dom["payload"], "<p>späť");
    assert_eq!((&empty["payload"], &empty["warc-truncated"]), (&json!(""), &json!("unspecified")));
}

#[test]
fn the_target_is_a_uri_and_only_a_sniffed_type_is_identified() {
    let dir = tempdir().unwrap();
    let mut writer = ArchiveWriter::open(&dir, None).unwrap();
    let mut record = FetchRecord::default();
    record.content_type = Some("text/html".to_owned());
    for head in [PLAIN, ENCODED] {
        let url = "http://[::1]:81/a|b%20?c[]={100%}";
        writer.append(&Capture::response(url, "c", &record, b"", head, b"<p>", None)).unwrap();
    }
    let records = read_by_warcio(&dir.path().join("00000.warc.gz"));
    assert_eq!(records[1]["warc-target-uri"], "http://[::1]:81/a%7Cb%20?c%5B%5D=%7B100%25%7D");
    assert_eq!(records[1]["warc-identified-payload-type"], Value::Null);
    assert_eq!(records[2]["warc-identified-payload-type"], "text/html");
}

#[test]
fn headers_come_back_as_the_server_sent_them() {
    let dir = tempdir().unwrap();
    let mut writer = ArchiveWriter::open(&dir, None).unwrap();
    let odd =
        b"HTTP/1.0 200\nLink: <a>,\n\t<b>\nno colon\n \nCutline-Original-Link: c\nLink: d\n\n";
    for (head, expected) in [
        (PLAIN, "content-type=text/html"),
        (ENCODED, "content-encoding=gzip transfer-encoding=chunked content-length=99999"),
        (odd, "link=<a>, <b> link=d cutline-original-link=c"),
        (b"", ""),
    ] {
        let location = writer.append(&capture(head, b"\r\n\r\nbody", None)).unwrap();
        let found = archive::read(&dir, location).unwrap();
        let headers = found.headers.iter().map(|(k, v)| format!("{k}={}", v.to_str().unwrap()));
        assert_eq!(Vec::from_iter(headers).join(" "), expected);
        assert_eq!((&*found.body, found.dom), (&b"\r\n\r\nbody"[..], None));
    }
}

#[test]
fn a_body_that_does_not_compress_comes_back_with_its_dom() {
    let dir = tempdir().unwrap();
    let states =
        std::iter::successors(Some(1_u64), |n| Some(n.wrapping_mul(0x5DEE_CE66D) ^ n >> 29));
    let noise: Vec<u8> = states.map(|n| (n >> 40) as u8).take(300_000).collect();
    let url = "http://a.example/\r\nContent-Length: 0\r\n\r\n";
    let page = Capture::response(url, "c", &FetchRecord::default(), b"", PLAIN, &noise, None);
    assert!(page.size() > noise.len());
    let location = ArchiveWriter::open(&dir, None).unwrap().append(&page.with_dom("<p>")).unwrap();
    let found = archive::read(&dir, location).unwrap();
    assert!(found.body == noise);
    assert_eq!(found.dom.as_deref(), Some("<p>"));
}

#[test]
fn reopening_drops_what_was_not_committed() {
    let dir = tempdir().unwrap();
    let mut writer = ArchiveWriter::open(&dir, None).unwrap().with_segment_bytes(2500);
    let kept = append(&mut writer, "kept");
    let committed = writer.sync().unwrap();
    let last = (0..8).map(|_| append(&mut writer, "lost")).last().unwrap();
    assert!(last.segment > 1);
    assert!(
        fs::read_dir(&dir).unwrap().all(|file| file.unwrap().metadata().unwrap().len() <= 2500)
    );
    fs::write(dir.path().join("7.warc.gz"), "the user's").unwrap();

    let mut writer = ArchiveWriter::open(&dir, Some(committed)).unwrap();
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
    assert_eq!(dir.path().join("00000.warc.gz").metadata().unwrap().len(), committed.offset);
    let next = append(&mut writer, "next");
    assert_eq!((kept.end(), next.offset), (committed, committed.offset));
    assert_eq!([kept, next].map(|at| body(dir.path(), at)), ["kept", "next"]);
}

#[test]
fn a_failed_append_changes_nothing() {
    let dir = tempdir().unwrap();
    let mut writer = ArchiveWriter::open(&dir, None).unwrap().with_segment_bytes(1);
    let first = append(&mut writer, "first");
    let obstacle = dir.path().join("00001.warc.gz");
    fs::create_dir(&obstacle).unwrap();
    let error = writer.append(&capture(PLAIN, b"refused", None)).unwrap_err();
    assert!(matches!(&error, ArchiveError::Io { path, .. } if *path == obstacle), "{error}");
    assert_eq!(writer.sync().unwrap(), first.end());

    fs::remove_dir(&obstacle).unwrap();
    let second = append(&mut writer, "second");
    assert_eq!([first, second].map(|at| body(dir.path(), at)), ["first", "second"]);
}

#[test]
fn a_short_archive_says_where_its_last_whole_record_ends() {
    let dir = tempdir().unwrap();
    let mut writer = ArchiveWriter::open(&dir, None).unwrap().with_segment_bytes(1);
    let in_first_segment = append(&mut writer, "one");
    let whole = append(&mut writer, "two");
    let mut writer = writer.with_segment_bytes(u64::MAX);
    let torn = append(&mut writer, "three");
    let committed = writer.sync().unwrap();
    let reopen = || match ArchiveWriter::open(&dir, Some(committed)) {
        Err(ArchiveError::Short { whole, .. }) => whole,
        other => panic!("{other:?}"),
    };

    let segment = dir.path().join("00001.warc.gz");
    let bytes = fs::read(&segment).unwrap();
    for kept in torn.offset..committed.offset {
        fs::write(&segment, &bytes[..kept as usize]).unwrap();
        let end = reopen();
        assert!(whole.end() <= end && end.offset <= kept, "{end} with {kept} bytes kept");
        assert!(end == whole.end() || bytes[end.offset as usize..].starts_with(b"\x1f\x8b\x08"));
        assert!(matches!(archive::read(&dir, torn), Err(ArchiveError::Damaged { .. })));
    }
    let end = reopen();
    let again = append(&mut ArchiveWriter::open(&dir, Some(end)).unwrap(), "three");
    assert_eq!([whole, again].map(|at| body(dir.path(), at)), ["two", "three"]);

    fs::remove_file(&segment).unwrap();
    assert_eq!(reopen(), in_first_segment.end());
    fs::remove_dir_all(&dir).unwrap();
    assert_eq!(reopen(), Position::default());
}
