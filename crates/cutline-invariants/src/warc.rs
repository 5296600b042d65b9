//! The archive. The input is read as WARC records, and is archived as an HTTP response.

use std::fs;
use std::path::Path;

use cutline_core::record::FetchRecord;
use cutline_store::archive::{self, ArchiveError, ArchiveWriter, Capture, Location};
use http::{HeaderMap, HeaderName, HeaderValue};
use memchr::memmem;

use crate::{gzip, pick};

const SEGMENT: &str = "00000.warc.gz";

/// What was written is read back exactly, damage is noticed, and a torn archive goes on from the
/// end of a whole record.
pub fn check(input: &[u8]) {
    let dir = tempfile::tempdir().unwrap();
    check_foreign(dir.path(), input);
    check_own(dir.path(), input);
}

/// Records that Cutline did not write.
fn check_foreign(dir: &Path, records: &[u8]) {
    let stored = gzip(records);
    fs::write(dir.join(SEGMENT), &stored).unwrap();
    match archive::read(dir, Location { segment: 0, offset: 0, length: stored.len() as u64 }) {
        Ok(archived) => {
            let framed = [b"\r\n\r\n", &*archived.body, b"\r\n\r\n"].concat();
            assert!(memmem::find(records, &framed).is_some());
        }
        Err(error) => assert!(matches!(error, ArchiveError::Damaged { .. }), "{error}"),
    }
}

fn check_own(dir: &Path, response: &[u8]) {
    let (head, body) = response.split_at(memmem::find(response, b"\r\n\r\n").unwrap_or(0));
    let (dom, record) = (String::from_utf8_lossy(body), FetchRecord::default());
    let capture = |head| {
        let url = "https://a.example/";
        Capture::response(url, "cutline", &record, response, head, body, None).with_dom(&dom)
    };
    let (headers, tidy_head) = well_formed(head);
    let mut writer = ArchiveWriter::open(dir, None).unwrap();
    let raw = writer.append(&capture(head)).unwrap();
    let tidy = writer.append(&capture(&tidy_head)).unwrap();

    let archived = archive::read(dir, raw).unwrap();
    assert_eq!((&*archived.body, archived.dom.as_deref()), (body, Some(&*dom)));
    assert_eq!(archive::read(dir, tidy).unwrap().headers, headers);

    let mut stored = fs::read(dir.join(SEGMENT)).unwrap();
    let place = raw.offset + pick(response, raw.length as usize - 1) as u64;
    stored[place as usize] ^= 1 << pick(body, 7);
    fs::write(dir.join(SEGMENT), &stored).unwrap();
    match archive::read(dir, raw) {
        Ok(same) => assert_eq!(same, archived),
        Err(error) => assert!(matches!(error, ArchiveError::Damaged { .. }), "{error}"),
    }

    fs::write(dir.join(SEGMENT), &stored[..place as usize]).unwrap();
    let Err(ArchiveError::Short { whole, .. }) = ArchiveWriter::open(dir, Some(tidy.end())) else {
        panic!("the torn archive was opened");
    };
    assert!((raw.offset..=place).contains(&whole.offset));
    assert!(stored[whole.offset as usize..].starts_with(b"\x1f\x8b") || whole.offset + 2 > place);
}

/// The valid headers of `head`, and a head of only those.
fn well_formed(head: &[u8]) -> (HeaderMap, Vec<u8>) {
    let (mut headers, mut text) = (HeaderMap::new(), b"HTTP/1.1 200 OK\r\n".to_vec());
    for line in head.split(|&byte| byte == b'\n') {
        if let Some(colon) = memchr::memchr(b':', line)
            && let Ok(name) = HeaderName::from_bytes(&line[..colon])
            && let Ok(value) = HeaderValue::from_bytes(line[colon + 1..].trim_ascii())
        {
            text.extend([&line[..colon], b": ", value.as_bytes(), b"\r\n"].concat());
            headers.append(name, value);
        }
    }
    (headers, text)
}
