use cutline_core::record::{PageRecord, Severity};

use crate::{
    rule::{Check, Findings, Rule},
    words::listed,
};

pub(super) const RULE: Rule = Rule {
    code: "script-changes-robots",
    severity: Severity::Warning,
    title: "A script changes noindex or nofollow",
    explanation: "\
        The HTML and the render disagree on `noindex` or `nofollow`. Google may not render a \
        page whose HTML says `noindex`, so a script cannot take that back. A script that adds \
        it, as an app does on its error view, is obeyed only by crawlers that render.",
    fix: "Send the final robots directives in the HTML or in a header.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let (Some(raw), Some(rendered)) = (&record.raw, &record.rendered) else { return };
    let changes = [
        ("noindex", raw.noindex(), rendered.noindex()),
        ("nofollow", raw.nofollow(), rendered.nofollow()),
    ];
    let changes = changes.iter().filter(|(_, before, after)| before != after);
    let changes: Vec<_> = changes
        .map(|(name, _, after)| format!("{} {name}", if *after { "adds" } else { "removes" }))
        .collect();
    if !changes.is_empty() {
        findings.add(format!("A script {}.", listed(&changes)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_says_which_way() {
        let tag = |content| format!("<meta name=robots content={content}>");
        assert_eq!(
            said(&RULE, &[rendered(&tag("nofollow"), &tag("noindex")), rendered("", &tag("all"))]),
            "warning: A script adds noindex and removes nofollow."
        );
    }
}
