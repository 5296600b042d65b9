use cutline_core::record::{PageRecord, Severity};

use crate::rule::{Check, Findings, Rule};

pub(super) const RULE: Rule = Rule {
    code: "head-ended-early",
    severity: Severity::Warning,
    title: "The head ends early",
    explanation: "\
        Text, or an element that belongs in the body such as `<img>`, `<div>` or `<iframe>`, \
        stands in the head. A parser ends the head there, and canonical and hreflang links after \
        it do not count.",
    fix: "Move it into the body, or to the very end of the head.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    if let Some(end) = record.raw.as_ref().and_then(|raw| raw.head_ended_early.as_ref()) {
        let what =
            end.element.as_ref().map_or_else(|| "text".to_owned(), |name| format!("<{name}>"));
        findings.add(format!("The head is ended early by {what}.")).at(end.offset).about(what);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_names_the_culprit() {
        let page = html("<head><img src=x><link rel=canonical href=/b></head><body>");
        assert_eq!(
            said(&RULE, &[page, html("<head></head><img src=x>")]),
            "warning@6: The head is ended early by <img>."
        );
    }
}
