use cutline_core::{
    record::{Cause, PageRecord, ResourceState, Severity},
    urls,
};

use crate::{
    rule::{Check, Findings, Rule},
    words::without_query,
};

pub(super) const RULE: Rule = Rule {
    code: "failed-resource",
    severity: Severity::Error,
    title: "A resource cannot be loaded",
    explanation: "\
        A request of the page's got an error status or no answer. It is an error for a script or \
        a style sheet on the page's own origin, and a warning for anything else, since pages \
        often expect those to fail for a visitor who is not signed in.",
    fix: "Restore it, or stop asking for it.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    for resource in &record.resources {
        let reason = match (&resource.fetch, &resource.reason) {
            (Some(fetch), _) if fetch.status >= 400 => {
                format!("the server answered {}", fetch.status)
            }
            (None, Some(reason))
                if resource.state == ResourceState::Failed
                    && resource.cause != Some(Cause::RenderLimit) =>
            {
                reason.clone()
            }
            _ => continue,
        };
        let (kind, url) = (&*resource.kind, &resource.url);
        let is_vital = matches!(kind, "script" | "stylesheet")
            && urls::origin_of(url) == urls::origin_of(&record.final_url);
        findings
            .add(format!("The {kind} {url} did not load: {reason}."))
            .about(without_query(url))
            .milder_if(!is_vital);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn only_the_sites_own_code_is_an_error() {
        let missing = |kind| [loading(kind, &url("/a"), Ok(fetched(404, "text/html", 0)))];
        assert_eq!(
            said(&RULE, &missing("script")),
            "error: The script https://shop.example/a did not load: the server answered 404."
        );
        assert!(said(&RULE, &missing("xhr")).starts_with("warning"));
        assert!(
            said(&RULE, &[loading("script", "https://cdn.example/a", Err(Cause::Dns))])
                .starts_with("warning")
        );
        assert_eq!(said(&RULE, &[loading("xhr", &url("/poll"), Err(Cause::RenderLimit))]), "");
    }
}
