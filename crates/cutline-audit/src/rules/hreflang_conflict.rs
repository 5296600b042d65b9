use cutline_core::record::{PageRecord, Severity, State};

use crate::{
    Site,
    rule::{Check, Findings, Rule},
    words::quoted,
};

pub(super) const RULE: Rule = Rule {
    code: "hreflang-conflict",
    severity: Severity::Warning,
    title: "An hreflang link is not returned, or leads nowhere",
    explanation: "\
        A version in another language does not link back to this page, or cannot be indexed. \
        Google ignores a pair that does not link both ways. Versions outside the crawl are not \
        checked.",
    fix: "\
        Give every version the same full set of hreflang links, each to a URL that answers 200.",
    check: Check::Site(check),
};

fn check(record: &PageRecord, site: &Site, findings: &mut Findings) {
    let Some(page) = record.document().filter(|_| record.state == State::Indexed) else { return };
    let is_canonical = page.canonical.as_ref().is_none_or(|url| *url == record.url);
    for other in page.hreflang.iter().filter(|other| other.url != record.url) {
        let version = || format!("The {} version, {},", quoted(&other.language), other.url);
        if let Some(objection) = site.trace(record, &other.url).objection() {
            findings
                .add(format!("{} cannot be indexed: {objection}.", version()))
                .about(&other.url);
        } else if is_canonical && site.lacks_return_link(record, &other.url) {
            findings.add(format!("{} does not link back.", version())).about(&other.url);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_pair_links_both_ways() {
        let with = |other| said(&RULE, &[html("<link rel=alternate hreflang=de href=/de>"), other]);
        assert_eq!(
            with(at("/de", "Tee")),
            "warning: The “de” version, https://shop.example/de, does not link back."
        );
        assert!(with(answering("/de", 404)).contains("cannot be indexed"));
        assert_eq!(
            with(at("/de", "<link rel=alternate hreflang=en href=/a>"))
                + &with(ending("/de", Cause::Excluded)),
            ""
        );
    }
}
