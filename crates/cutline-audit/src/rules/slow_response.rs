use cutline_core::{
    record::{PageRecord, Severity},
    urls,
};

use crate::{
    rule::{Check, Findings, Rule},
    size,
};

pub(super) const RULE: Rule = Rule {
    code: "slow-response",
    severity: Severity::Note,
    title: "The server is slow to answer",
    explanation: "\
        The response's head took two seconds or more. Crawlers slow down when a server does, so \
        fewer pages are fetched. The threshold is Cutline's own.",
    fix: "Cache the page, or find what it waits for.",
    check: Check::Page(check),
};

const SLOW_MS: u64 = 2000;

fn check(record: &PageRecord, findings: &mut Findings) {
    if let Some(fetch) = size::content(record).filter(|fetch| fetch.response_ms >= SLOW_MS) {
        findings
            .add(format!(
                "The server took {:.1} s to start its answer.",
                fetch.response_ms as f64 / 1000.0
            ))
            .about(urls::origin_of(&record.url));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn slow_is_two_seconds() {
        let page = |ms| {
            let mut page = html("Tea");
            page.fetch.as_mut().unwrap().response_ms = ms;
            page
        };
        assert_eq!(
            said(&RULE, &[page(1999), page(2500)]),
            "note: The server took 2.5 s to start its answer."
        );
    }
}
