//! A list of URLs as people save one: a line each, or a column of a spreadsheet.

use std::{collections::HashSet, fs::File, io::Read, path::Path};

use cutline_core::{ByteSize, urls};
use url::Url;

use super::TargetError;

/// The largest list that is read.
const MAX_BYTES: u64 = 256 << 20;

/// Headers that mark the column to take when several hold URLs, best first.
const HEADERS: [&str; 7] = ["url", "urls", "address", "page", "top pages", "loc", "link"];

/// A line's number and its cells.
type Row = (u64, Vec<String>);

pub(super) fn read(path: &Path) -> Result<Vec<Url>, TargetError> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|source| TargetError::Io { path: path.to_owned(), source })?;
    parse(&bytes).map_err(|fault| TargetError::Content { path: path.to_owned(), fault })
}

fn parse(bytes: &[u8]) -> Result<Vec<Url>, String> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("is larger than {}; split it", ByteSize(MAX_BYTES)));
    } else if bytes.starts_with(b"PK\x03\x04") {
        return Err("is a workbook or a zip file; save it as CSV".to_owned());
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let rows = rows(&text.replace("\r\n", "\n").replace('\r', "\n"));
    // What stands above the first URL is a title or a header.
    let first = rows.iter().position(|(_, cells)| cells.iter().any(|cell| is_url(cell)));
    let (above, rows) = rows.split_at(first.ok_or("holds no URL")?);
    let column = column(above.last().map(|(_, header)| &**header), rows)?;

    let (mut urls, mut seen) = (Vec::new(), HashSet::new());
    let slip = above
        .iter()
        .filter(|(_, cells)| cells.get(column).is_some_and(|cell| is_mistyped_url(cell)));
    for (line, cells) in slip.chain(rows) {
        let Some(cell) = cells.get(column).filter(|cell| !cell.is_empty()) else { continue };
        if cell.contains(['\u{fffd}', '\0']) {
            return Err(format!("is not UTF-8 on line {line}; save it as UTF-8"));
        }
        let url = urls::parse_typed(cell)
            .map_err(|error| format!("has a fault on line {line}: {error}"))?;
        if !is_url(cell) {
            return Err(format!(
                "has a fault on line {line}: {cell:?} is not a URL; start a comment with #"
            ));
        }
        if seen.insert(url.clone()) {
            urls.push(url);
        }
    }
    Ok(urls)
}

/// The rows that are neither empty nor comments, split at the separator that the file uses.
fn rows(text: &str) -> Vec<Row> {
    let split = |separator: u8| -> Vec<Row> {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(separator).trim(csv::Trim::All);
        let mut reader = reader.from_reader(text.as_bytes());
        let records = reader.records().flatten().map(|record| {
            // A record's position lies before the empty lines that precede it.
            let line = record.position().map_or(0, |at| {
                at.line()
                    + text[at.byte() as usize..].bytes().take_while(|b| *b == b'\n').count() as u64
            });
            (line, record.iter().map(str::to_owned).collect::<Vec<_>>())
        });
        records
            .filter(|(_, cells)| {
                cells.iter().find(|c| !c.is_empty()).is_some_and(|c| !c.starts_with('#'))
            })
            .collect()
    };
    // A comma or semicolon may be part of a URL, so it separates only if it does on every line
    // that has a URL, and on the header or on more than one line.
    let separates = |rows: &Vec<Row>| {
        let data = rows.iter().filter(|(_, cells)| cells.iter().any(|cell| is_url(cell)));
        let is_table = data.clone().all(|(_, cells)| cells.len() > 1) && data.count() > 0;
        is_table && rows.iter().filter(|(_, cells)| cells.len() > 1).count() > 1
    };
    let lines = split(b'\t');
    if lines.iter().any(|(_, cells)| cells.len() > 1) {
        return lines;
    }
    let has_header = |rows: &Vec<Row>| {
        let above = rows.iter().take_while(|(_, cells)| !cells.iter().any(|cell| is_url(cell)));
        above.last().is_some_and(|(_, cells)| cells.len() > 1)
    };
    let mut tables: Vec<_> = [b';', b',', b'|'].into_iter().map(split).filter(separates).collect();
    let best = tables.iter().position(has_header).unwrap_or(0);
    if tables.is_empty() { lines } else { tables.swap_remove(best) }
}

/// The column of URLs: the only one, or the one that its header marks.
fn column(header: Option<&[String]>, rows: &[Row]) -> Result<usize, String> {
    let width = rows.iter().map(|(_, cells)| cells.len()).max().unwrap_or_default();
    let holds_urls =
        |at: &usize| rows.iter().any(|(_, cells)| cells.get(*at).is_some_and(|cell| is_url(cell)));
    let columns: Vec<_> = (0..width).filter(holds_urls).collect();
    let named = HEADERS.iter().find_map(|name| {
        columns.iter().find(|at| {
            header
                .and_then(|cells| cells.get(**at))
                .is_some_and(|cell| cell.eq_ignore_ascii_case(name))
        })
    });
    match (named, &*columns) {
        (Some(at), _) | (None, [at]) => Ok(*at),
        _ => Err(format!(
            "has URLs in {} columns; give the one to crawl the header \"url\"",
            columns.len()
        )),
    }
}

/// Whether a cell is a URL, and not a word, a number or a sentence that would parse as a host.
fn is_url(cell: &str) -> bool {
    urls::parse_typed(cell).is_ok_and(|url| {
        let host = url.host_str().unwrap_or_default();
        let is_named = url.domain().is_some_and(|name| name.contains('.') || name == "localhost");
        let is_address = url.domain().is_none() && cell.starts_with(host);
        cell.contains("://")
            || ((is_named || is_address) && !host.contains([',', ';']) && !cell.contains(' '))
    })
}

fn is_mistyped_url(cell: &str) -> bool {
    cell.contains("//") && !cell.contains(' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
        parse(text.as_ref()).map(|urls| urls.into_iter().map(String::from).collect())
    }

    #[test]
    fn every_way_of_saving_a_list_gives_its_urls() {
        let clean = "https://a.example/x,y\nhttps://b.example/é\n";
        let utf16: Vec<u8> =
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved: [&[u8]; 8] = [
            clean.as_bytes(),
            &utf16,
            "\u{feff}# mine\r\n\r\n  a.example/x,y \r\nb.example/é\r\na.example/x,y".as_bytes(),
            "URL\r\"https://a.example/x,y\"\rhttps://b.example/é".as_bytes(),
            "Top pages, May\n\nClicks,Page\n1.5,\"https://a.example/x,y\"\n,\n2,https://b.example/é\n".as_bytes(),
            "sep=;\nUrl;Rate\nhttps://a.example/x,y;1,5\n;\nhttps://b.example/é;2,5\n".as_bytes(),
            "Canonical\tAddress\nhttps://c.example\thttps://a.example/x,y\n\thttps://b.example/é".as_bytes(),
            "https://a.example/x,y;1\nhttps://b.example/é;2".as_bytes(),
        ];
        for text in saved {
            let shown = String::from_utf8_lossy(text);
            assert_eq!(
                read(text).expect(&shown),
                ["https://a.example/x,y", "https://b.example/%C3%A9"],
                "{shown}"
            );
        }
    }

    #[test]
    fn a_doubt_is_named_not_guessed() {
        for (text, fault) in [
            (&b"https://a.example\n\nhtps://b.example\n"[..], "line 3"),
            (b"htps://a.example\nhttps://b.example\n", "line 1"),
            (b"https://a.example\nTotal\n", "line 2"),
            (b"https://a.example/caf\xe9\n", "save it as UTF-8"),
            (b"from,to\nhttps://a.example,https://b.example\n", "2 columns"),
            (b"nothing here\n", "no URL"),
            (b"PK\x03\x04", "save it as CSV"),
        ] {
            let message = read(text).unwrap_err();
            assert!(message.contains(fault), "{message}");
        }
    }
}
