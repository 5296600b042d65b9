use cutline_core::{
    record::{PageRecord, Severity},
    urls,
};

use crate::{
    rule::{Check, Findings, Rule},
    words::without_query,
};

pub(super) const RULE: Rule = Rule {
    code: "noindex-conflict",
    severity: Severity::Warning,
    title: "noindex contradicts another signal",
    explanation: "\
        The page says `noindex`, and also says `index` or names another page as its canonical. \
        The stricter directive wins, and a canonical asks for the two pages to be treated as \
        one.",
    fix: "\
        Keep noindex to leave the index, or the canonical to merge with the other page, not \
        both.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let Some(page) = record.document().filter(|page| page.noindex()) else { return };
    if page.robots.iter().any(|directive| directive == "index") {
        findings.add("The page says both index and noindex; noindex wins.");
    } else if let Some(canonical) = page.canonical.as_ref().filter(|url| {
        without_query(url) != without_query(&record.final_url)
            && urls::origin_of(url) == urls::origin_of(&record.final_url)
    }) {
        findings.add(format!("The page says noindex, and names {canonical} as its canonical."));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn noindex_alone_is_a_choice() {
        let with = |tag| said(&RULE, &[html(&format!("<meta name=robots content=noindex>{tag}"))]);
        assert_eq!(
            with("<meta name=robots content=index>"),
            "warning: The page says both index and noindex; noindex wins."
        );
        assert!(with("<link rel=canonical href=/b>").contains("as its canonical"));
        assert_eq!(with("<link rel=canonical href=/a>"), "");
    }
}
