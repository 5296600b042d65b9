use cutline_core::record::{ConsoleKind, PageRecord, Severity};

use crate::{
    rule::{Check, Findings, Rule},
    size,
    words::quoted,
};

pub(super) const RULE: Rule = Rule {
    code: "script-error",
    severity: Severity::Warning,
    title: "A script throws an error",
    explanation: "\
        An exception was not caught, or a promise was rejected with no handler, so the script \
        may have stopped before it added its content. A render has no stored state, permissions, \
        WebSocket or service worker, which scripts often take for granted.",
    fix: "Fix the error, or test for the feature before using it.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let is_cut = |url: &String| {
        record.resources.iter().any(|resource| {
            resource.url == *url && resource.fetch.as_ref().is_some_and(size::is_cut)
        })
    };
    let console = record.render.iter().flat_map(|render| &render.console);
    for error in console.filter(|said| {
        said.kind == ConsoleKind::Exception && !said.url.as_ref().is_some_and(is_cut)
    }) {
        let place = match (error.url.as_ref().filter(|url| **url != record.final_url), error.line) {
            (Some(url), Some(line)) => format!("Line {line} of {url}"),
            (None, Some(line)) => format!("Line {line} of the page"),
            _ => "A script".to_owned(),
        };
        let first_line = error.text.lines().next().unwrap_or_default();
        findings
            .add(format!("{place} fails with {}", quoted(first_line)))
            .about(first_line.replace(|c: char| c.is_ascii_digit(), ""));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn what_is_only_logged_is_left_alone() {
        let page = |kind| {
            let (mut page, mut said) = (rendered("Tea", "Tea"), ConsoleMessage::default());
            (said.kind, said.text, said.url, said.line) =
                (kind, "Uncaught x".into(), Some(url("/a.js")), Some(3));
            page.render.as_mut().unwrap().console.push(said);
            [page]
        };
        assert_eq!(
            said(&RULE, &page(ConsoleKind::Exception)),
            "warning: Line 3 of https://shop.example/a.js fails with “Uncaught x”"
        );
        assert_eq!(said(&RULE, &page(ConsoleKind::Error)), "");
    }
}
