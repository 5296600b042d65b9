use cutline_core::record::{PageRecord, Severity};

use crate::rule::{Check, Findings, Rule};

pub(super) const RULE: Rule = Rule {
    code: "canonical-conflict",
    severity: Severity::Warning,
    title: "The page names several canonicals",
    explanation: "\
        The head and the `Link` header together name more than one canonical URL. Cutline takes \
        the first; Google may ignore them all.",
    fix: "Name one canonical URL, in one place.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let mut warnings = record.documents().flat_map(|form| &form.warnings);
    if warnings.any(|warning| warning.contains("more than one canonical")) {
        findings.add("The page names more than one canonical URL.");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn the_same_url_twice_is_no_conflict() {
        let page = |second| {
            [html(&format!("<link rel=canonical href=/b><link rel=canonical href={second}>"))]
        };
        assert_eq!(
            said(&RULE, &page("/c")),
            "warning: The page names more than one canonical URL."
        );
        assert_eq!(said(&RULE, &page("/b")), "");
    }
}
