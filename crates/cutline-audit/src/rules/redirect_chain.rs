use cutline_core::record::{PageRecord, Severity};

use crate::{
    Site,
    rule::{Check, Findings, Rule},
    words::counted,
};

pub(super) const RULE: Rule = Rule {
    code: "redirect-chain",
    severity: Severity::Warning,
    title: "A URL redirects more than once",
    explanation: "\
        Each hop costs a request, and a crawler follows only so many. Redirects by meta refresh \
        and by script count too. Two hops are a note.",
    fix: "Redirect straight to the last URL, and link to that.",
    check: Check::Site(check),
};

fn check(record: &PageRecord, site: &Site, findings: &mut Findings) {
    let own = record.fetch.iter().flat_map(|fetch| &fetch.redirects).map(|hop| &*hop.location);
    let trace = site.trace(record, &record.url);
    let hops = if trace.hops.is_empty() { own.collect() } else { trace.hops };
    let marks = site.marks(record);
    if hops.len() > 1 && !trace.is_loop && (marks.is_linked || !marks.is_redirected_to) {
        findings
            .add(format!(
                "It takes {} to arrive: {}.",
                counted(hops.len(), "redirect"),
                hops.join(" → ")
            ))
            .milder_if(hops.len() == 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_is_reported_at_its_start() {
        let chain = [redirecting("/a", "/b"), redirecting("/b", "/c"), redirecting("/c", "/d")];
        assert_eq!(
            said(&RULE, &chain),
            format!(
                "warning: It takes 3 redirects to arrive: {}.",
                ["/b", "/c", "/d"].map(url).join(" → ")
            )
        );
        assert_eq!(said(&RULE, &chain[..1]), "");
    }
}
