use cutline_core::{
    ByteSize,
    record::{ElementKind, PageRecord, Severity},
};

use crate::{
    loss,
    rule::{Check, Findings, Rule},
    size,
    words::listed,
};

pub(super) const RULE: Rule = Rule {
    code: "late-tag",
    severity: Severity::Warning,
    title: "A critical tag comes late",
    explanation: "\
        The title, the description, a robots tag, the canonical, an hreflang link or the first \
        structured data starts more than halfway to the byte limit. It is read today, and is \
        lost once what comes before it grows.",
    fix: "Put it at the top of the head, before any inline style or script.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    use ElementKind::*;
    let (Some(fetch), Some(layout)) = (size::content(record), &record.layout) else { return };
    let firsts = [Title, Description, Robots, Canonical, Hreflang, StructuredData]
        .map(|kind| layout.elements.iter().find(|element| element.kind == kind));
    let late = firsts
        .into_iter()
        .flatten()
        .filter(|element| element.offset > fetch.limit / 2 && element.end <= fetch.body_bytes);
    if let Some(first) = late.clone().map(|element| element.offset).min() {
        findings
            .add(format!(
                "{} of the page come before {}.",
                ByteSize(first),
                listed(&loss::elements(late))
            ))
            .at(first);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn late_is_past_half_the_limit() {
        let page = |before| [html(&(filler(before) + "<title>Tea</title>"))];
        assert_eq!(
            said(&RULE, &page(5120)),
            "warning@5120: 5 KiB of the page come before the title."
        );
        assert_eq!(said(&RULE, &page(4000)) + &said(&RULE, &page(ROOM)), "");
    }
}
