use cutline_core::{
    record::{PageRecord, ResourceState, Severity},
    urls,
};

use crate::{
    rule::{Check, Findings, Rule},
    words::without_query,
};

pub(super) const RULE: Rule = Rule {
    code: "blocked-resource",
    severity: Severity::Warning,
    title: "A resource is blocked",
    explanation: "\
        The page asks for a script, a style sheet or data that robots.txt forbids, or that is at \
        a private address, so it is rendered without. It is a note for a resource on another \
        origin, whose robots.txt is not yours.",
    fix: "Allow it in robots.txt if the page needs it to show its content.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    for resource in
        record.resources.iter().filter(|resource| resource.state == ResourceState::Blocked)
    {
        let (url, reason) = (&resource.url, resource.reason.as_deref().unwrap_or_default());
        findings
            .add(format!("The {} {url} is blocked: {reason}.", resource.kind))
            .about(without_query(url))
            .milder_if(urls::origin_of(url) != urls::origin_of(&record.final_url));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn another_origins_is_only_a_note() {
        let page = |url| [loading("script", url, Err(Cause::Robots))];
        assert_eq!(
            said(&RULE, &page("https://shop.example/a.js")),
            "warning: The script https://shop.example/a.js is blocked: robots."
        );
        assert!(said(&RULE, &page("https://maps.example/a.js")).starts_with("note"));
    }
}
