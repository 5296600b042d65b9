//! JUnit XML: a test case for the crawl, and one for each finding.

use std::io::{self, Write};

use super::Checked;
use crate::output::text::plain;

pub(super) fn write(out: &mut dyn Write, checked: &Checked) -> io::Result<()> {
    let counts = format!(
        r#"name="cutline check" tests="{}" failures="{}" errors="{}""#,
        checked.findings.len() + 1,
        checked.failures().count(),
        u8::from(checked.obstacle.is_some()),
    );
    let skipped = checked.findings.iter().filter(|entry| entry.known).count();
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {counts}>\n  <testsuite {counts} skipped=\"{skipped}\">")?;
    write!(out, r#"    <testcase classname="cutline" name="the site can be checked">"#)?;
    if let Some(obstacle) = &checked.obstacle {
        write!(out, r#"<error message="{}"/>"#, xml(obstacle))?;
    }
    writeln!(out, "</testcase>")?;
    for entry in &checked.findings {
        let finding = &entry.finding;
        let subject = finding.subject.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        let name = xml(&format!("{}{subject}", entry.url));
        write!(
            out,
            r#"    <testcase classname="{}.{}" name="{name}""#,
            xml(&entry.client),
            finding.code
        )?;
        if let Some(place) = &entry.place {
            write!(out, r#" file="{}""#, xml(&place.file))?;
        }
        let details = entry.lines().iter().map(|line| xml(line)).collect::<Vec<_>>().join("\n");
        if entry.known {
            write!(out, r#"><skipped message="in the baseline"/>"#)?;
        } else if checked.fails(entry) {
            let (severity, message) = (finding.severity, xml(&finding.message));
            write!(out, r#"><failure type="{severity}" message="{message}">{details}</failure>"#)?;
        } else {
            write!(out, "><system-out>{details}</system-out>")?;
        }
        writeln!(out, "</testcase>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

/// XML 1.0 has no way to write control characters or these two.
fn xml(text: &str) -> String {
    let text = plain(text).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    quick_xml::escape::escape(text).into_owned()
}
