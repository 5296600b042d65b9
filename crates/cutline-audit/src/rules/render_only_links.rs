use cutline_core::{
    record::{PageRecord, Severity},
    urls,
};

use crate::{
    compare,
    rule::{Check, Findings, Rule},
    words::counted,
};

pub(super) const RULE: Rule = Rule {
    code: "render-only-links",
    severity: Severity::Note,
    title: "Links exist only after rendering",
    explanation: "\
        Scripts add links to URLs on the same origin that the HTML does not link to. A crawler \
        that does not render cannot follow them, and Google finds them later.",
    fix: "Send the links in the HTML, or list their pages in a sitemap.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let (Some(raw), Some(rendered)) = (&record.raw, &record.rendered) else { return };
    let origin = urls::origin_of(&record.final_url);
    let mut added = compare::new_links(&rendered.links, &[raw])
        .filter(|link| link.url != record.final_url && urls::origin_of(&link.url) == origin);
    if let Some(first) = added.next() {
        findings
            .add(format!(
                "Scripts add {}, starting with {}.",
                counted(added.count() + 1, "link"),
                first.url
            ))
            .about(origin);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn only_new_urls_of_the_site_count() {
        let dom = "<a href=/b></a><a href=/c></a><a href=#top></a><a href=//ads.example></a>";
        assert_eq!(
            said(&RULE, &[rendered("<a href=/b></a>", dom)]),
            "note: Scripts add 1 link, starting with https://shop.example/c."
        );
    }
}
