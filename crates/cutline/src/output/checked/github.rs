//! Workflow commands, which GitHub Actions shows as annotations.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use cutline_core::record::Severity;

use super::{Checked, Place};
use crate::output::text::plain;

pub(super) fn write(out: &mut dyn Write, checked: &Checked) -> io::Result<()> {
    if let Some(obstacle) = &checked.obstacle {
        writeln!(out, "::error title=cutline check::{}", data(obstacle))?;
    }
    // GitHub shows only the first few.
    let mut entries: Vec<_> = checked.new_findings().collect();
    entries.sort_by_key(|entry| Reverse(entry.finding.severity));
    for entry in entries {
        let level = match entry.finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => "notice",
        };
        write!(out, "::{level} ")?;
        if let Some(Place { file, line }) = &entry.place {
            let file = data(file).replace(':', "%3A").replace(',', "%2C");
            write!(out, "file={file},line={},", line.unwrap_or(1))?;
        }
        let lines: Vec<_> = entry.lines().iter().map(|line| data(line)).collect();
        writeln!(out, "title={}::{}", entry.finding.code, lines.join("%0A"))?;
    }
    match checked.obstacle {
        Some(_) => Ok(()),
        None => writeln!(out, "{}", checked.summary()),
    }
}

fn data(text: &str) -> String {
    plain(text).to_string().replace('%', "%25")
}
