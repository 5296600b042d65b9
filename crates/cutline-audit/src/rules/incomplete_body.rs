use cutline_core::{
    ByteSize,
    record::{PageRecord, Severity, Truncation},
};

use crate::{
    rule::{Check, Findings, Rule},
    size,
};

pub(super) const RULE: Rule = Rule {
    code: "incomplete-body",
    severity: Severity::Error,
    title: "The response broke off",
    explanation: "\
        The body ended early for another reason than the byte limit: time ran out, the \
        connection closed, or the compressed data is damaged. What came is treated as the whole \
        page.",
    fix: "Look in the server's and the proxy's logs for this request.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let Some(fetch) = size::content(record) else { return };
    let why = match fetch.truncated {
        Some(Truncation::Time) => "time ran out",
        Some(Truncation::Disconnect) => "the connection closed",
        Some(Truncation::Decode) => "its compressed data is damaged",
        _ => return,
    };
    findings
        .add(format!("The body ends after {}: {why}.", ByteSize(fetch.body_bytes)))
        .at(fetch.body_bytes);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn the_cut_is_no_break() {
        let mut page = html("Tea");
        page.fetch.as_mut().unwrap().truncated = Some(Truncation::Disconnect);
        assert_eq!(
            said(&RULE, &[page, past_the_cut("Tea")]),
            "error@3: The body ends after 3 B: the connection closed."
        );
    }
}
