use cutline_core::{
    record::{PageRecord, Severity},
    urls,
};

use crate::{
    rule::{Check, Findings, Rule},
    words::amount,
};

pub(super) const RULE: Rule = Rule {
    code: "render-only-content",
    severity: Severity::Note,
    title: "Most of the text exists only after rendering",
    explanation: "\
        Scripts add more than half of the text, and at least 200 bytes of it. Google renders \
        later than it crawls, and many other crawlers never do.",
    fix: "Send the main content in the HTML, by rendering it on the server or at build time.",
    check: Check::Page(check),
};

/// Less than this is a widget, however short the page.
const MIN_ADDED_BYTES: usize = 200;

fn check(record: &PageRecord, findings: &mut Findings) {
    let (Some(raw), Some(rendered)) = (&record.raw, &record.rendered) else { return };
    if rendered.text.len().saturating_sub(raw.text.len()) >= raw.text.len().max(MIN_ADDED_BYTES) {
        findings
            .add(format!(
                "The HTML has {}, and the render has {}.",
                amount(&raw.text),
                amount(&rendered.text)
            ))
            .about(urls::origin_of(&record.url));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_widget_is_not_the_content() {
        assert_eq!(
            said(&RULE, &[rendered("Loading", &"tea ".repeat(90))]),
            "note: The HTML has 1 word, and the render has 90 words."
        );
        assert_eq!(said(&RULE, &[rendered("Tea", "Tea, 4 in stock")]), "");
    }
}
