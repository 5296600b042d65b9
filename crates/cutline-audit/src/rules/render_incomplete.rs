use cutline_core::record::{PageRecord, RenderState, Severity};

use crate::rule::{Check, Findings, Rule};

pub(super) const RULE: Rule = Rule {
    code: "render-incomplete",
    severity: Severity::Warning,
    title: "The page was not rendered, or not to its end",
    explanation: "\
        The page has script, and its render failed, found no browser, or reached a limit of \
        time, requests or size. What its scripts add may be missing from the record and from the \
        audit. `cutline check` never passes with a page that got no render at all.",
    fix: "\
        Install a browser, raise --render-timeout, or make the page settle sooner. --render \
        never audits the HTML alone.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    if let Some(reason) = record.lost_rendered.as_ref().and_then(|loss| loss.failure.as_ref()) {
        findings.add(format!("The page could not be rendered with nothing cut: {reason}."));
    }
    let Some(render) =
        record.render.as_ref().filter(|render| render.state != RenderState::Rendered)
    else {
        return;
    };
    let what = if render.state == RenderState::Partial {
        "The render ended early"
    } else {
        "The page was not rendered"
    };
    let cause = render.limit.map_or_else(|| render.state.to_string(), |limit| limit.to_string());
    findings.add(format!("{what}: {}.", render.reason.as_deref().unwrap_or(&cause))).about(cause);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_settled_render_is_complete() {
        let mut page = rendered("Tea", "Tea");
        assert_eq!(said(&RULE, &[page.clone()]), "");
        let render = page.render.as_mut().unwrap();
        (render.state, render.reason) = (RenderState::Failed, Some("it crashed".into()));
        assert_eq!(said(&RULE, &[page]), "warning: The page was not rendered: it crashed.");
    }
}
