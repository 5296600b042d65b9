use cutline_core::record::{PageRecord, Severity};

use crate::rule::{Check, Findings, Rule};

pub(super) const RULE: Rule = Rule {
    code: "unsteady-page",
    severity: Severity::Note,
    title: "The page differed between two requests",
    explanation: "\
        To read past the cut, an audit asks for the page again. This one began with other bytes \
        the second time, as a page with a nonce or a timestamp does. What is reported lost, and \
        at which byte, is true of the second copy.",
    fix: "Nothing, unless the two copies differ much in size.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    if record.read_on.as_ref().is_some_and(|read| read.changed) {
        findings.add(
            "The page differed when it was asked for again; what is lost is told from that copy.",
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_follows_the_second_request() {
        let mut page = past_the_cut("Tea");
        assert_eq!(said(&RULE, &[page.clone()]), "");
        page.read_on.as_mut().unwrap().changed = true;
        assert!(said(&RULE, &[page]).starts_with("note: The page differed"));
    }
}
