use cutline_core::record::{PageRecord, Severity};

use crate::{
    rule::{Check, Findings, Rule},
    words::quoted,
};

pub(super) const RULE: Rule = Rule {
    code: "invalid-hreflang",
    severity: Severity::Warning,
    title: "An hreflang value is malformed or repeated",
    explanation: "\
        A value is not `x-default` or a two-letter language with an optional script and region, \
        as in `de`, `en-GB` and `zh-Hant-TW`; or one value is given to two URLs. Such links are \
        ignored.",
    fix: "Write ISO 639-1 and ISO 3166-1 codes joined by a hyphen, each for one URL.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let mut urls_by_language = foldhash::HashMap::default();
    for other in record.document().iter().flat_map(|page| &page.hreflang) {
        let language = other.language.to_ascii_lowercase();
        let fault = if !is_well_formed(&language) {
            "is not a language code"
        } else if urls_by_language
            .insert(language.clone(), &other.url)
            .is_some_and(|url| *url != other.url)
        {
            "is given to more than one URL"
        } else {
            continue;
        };
        findings
            .add(format!("The hreflang {} {fault}.", quoted(&other.language)))
            .at(other.offset.filter(|_| record.rendered.is_none()))
            .about(language);
    }
}

fn is_well_formed(language: &str) -> bool {
    let lengths: Vec<_> = language.split('-').map(str::len).collect();
    let is_letters = language.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    // The United Kingdom's code is GB.
    language == "x-default"
        || (is_letters
            && matches!(*lengths, [2] | [2, 2] | [2, 4] | [2, 4, 2])
            && !language.ends_with("-uk"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn the_usual_slips_are_caught() {
        assert!(["de", "en-gb", "zh-hant-tw", "x-default", "uk"].into_iter().all(is_well_formed));
        assert!(!["en_us", "english", "en-uk", "es-419", ""].into_iter().any(is_well_formed));
        let page = html(
            "<link rel=alternate hreflang=de href=/b><link rel=alternate hreflang=DE href=/c>",
        );
        assert_eq!(
            said(&RULE, &[page]),
            "warning@40: The hreflang “DE” is given to more than one URL."
        );
    }
}
