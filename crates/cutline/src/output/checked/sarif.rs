//! SARIF 2.1.0.

use cutline_audit::Rule;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Checked, Entry};
use crate::output::text::plain;

/// What a URL may hold and a URI may not.
const NOT_IN_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const NOT_IN_PATH: &AsciiSet = &NOT_IN_URI.add(b'%').add(b'#').add(b'?').add(b':');

pub(super) fn log(checked: &Checked) -> Value {
    let notifications =
        checked.obstacle.iter().map(|it| json!({"level": "error", "message": {"text": text(it)}}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "Cutline",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(cutline_audit::rules().iter().map(rule)),
            }},
            "invocations": [{
                "executionSuccessful": checked.obstacle.is_none(),
                "toolExecutionNotifications": Value::from_iter(notifications),
            }],
            "results": Value::from_iter(checked.findings.iter().map(result)),
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.code,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": rule.fix, "markdown": format!("{}\n\n{}", rule.explanation, rule.fix)},
        "defaultConfiguration": {"level": rule.severity},
    })
}

fn result(entry: &Entry) -> Value {
    let uri = match &entry.place {
        Some(place) => {
            let scheme = if place.file.starts_with('/') { "file://" } else { "" };
            format!("{scheme}{}", utf8_percent_encode(&place.file, NOT_IN_PATH))
        }
        None => {
            let origin = cutline_core::urls::origin_of(&entry.url);
            format!("{origin}{}", utf8_percent_encode(&entry.url[origin.len()..], NOT_IN_URI))
        }
    };
    let mut location = json!({"artifactLocation": {"uri": uri}});
    match (&entry.place, entry.finding.offset) {
        (Some(place), _) => location["region"] = json!({"startLine": place.line.unwrap_or(1)}),
        (None, Some(offset)) => location["region"] = json!({"byteOffset": offset}),
        (None, None) => {}
    }
    let lines: Vec<_> = entry.lines().iter().map(|line| text(line)).collect();
    let mut result = json!({
        "ruleId": entry.finding.code,
        "level": entry.finding.severity,
        "message": {"text": lines.join("\n")},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"cutline/v1": format!("{:032x}", entry.fingerprint)},
    });
    if entry.known {
        result["suppressions"] = json!([{"kind": "external", "justification": "in the baseline"}]);
    }
    result
}

/// In a message, braces make placeholders and brackets make links.
fn text(text: &str) -> String {
    let text = plain(text).to_string().replace('\\', r"\\");
    text.replace('{', "{{").replace('}', "}}").replace('[', r"\[").replace(']', r"\]")
}
