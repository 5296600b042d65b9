use cutline_core::record::{Cause, PageRecord, Severity};

use crate::rule::{Check, Findings, Rule};

pub(super) const RULE: Rule = Rule {
    code: "soft-404",
    severity: Severity::Warning,
    title: "A missing page answers 200",
    explanation: "\
        The page has no content at all, or says what the site says of a URL that does not exist, \
        yet its status is 200. It is not indexed, and crawlers keep coming back to it.",
    fix: "\
        Answer 404 or 410 if the page is gone. If it is not, look at why its content is missing.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    if let Some(reason) = record.reason.as_ref().filter(|_| record.cause == Some(Cause::Soft404)) {
        findings.add(format!("The status is 200, but {reason}."));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_true_404_is_not_soft() {
        assert_eq!(
            said(&RULE, &[ending("/a", Cause::Soft404), answering("/b", 404)]),
            "warning: The status is 200, but soft-404."
        );
    }
}
