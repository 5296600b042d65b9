use cutline_core::record::{PageRecord, Severity};

use crate::{
    fixes::best_fix,
    loss,
    rule::{Check, Findings, Rule},
    size,
    words::{listed, quoted, without_query},
};

pub(super) const RULE: Rule = Rule {
    code: "cut-render",
    severity: Severity::Error,
    title: "The render loses content to a cut",
    explanation: "\
        When the page or one of its resources is cut, an audit renders it a second time with \
        nothing cut. This is what only that render has, apart from what the other `cut-*` rules \
        report. It catches an app whose bundle or data is cut. Content that changes on each load \
        shows here too.",
    fix: "\
        Bring the page and each of its resources under the limit, or send the content in the \
        HTML.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let Some(lost) = &record.lost_rendered else { return };
    let parts = loss::in_render(lost);
    if parts.is_empty() {
        return;
    }
    let sample = if lost.text.is_empty() {
        ".".to_owned()
    } else {
        format!(", from {}", quoted(&lost.text))
    };
    let mut resources = record.resources.iter();
    match resources
        .find(|resource| !record.is_cut() && resource.fetch.as_ref().is_some_and(size::is_cut))
    {
        Some(cut) => findings
            .add(format!("With {} cut, the render loses {}{sample}", cut.url, listed(&parts)))
            .about(without_query(&cut.url)),
        None => findings
            .add(format!("With the page cut, its render loses {}{sample}", listed(&parts)))
            .fix(best_fix(record)),
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_names_the_cut_bundle() {
        let mut page =
            loading("script", &url("/app.js"), Ok(fetched(200, "text/javascript", LIMIT)));
        let whole = html("<p>Tea<p>In stock<p><a href=/b></a>").raw.unwrap();
        page.lost_rendered = Some(crate::render_loss(&whole, &[page.document().unwrap()]));
        assert_eq!(
            said(&RULE, &[page.clone()]),
            "error: With https://shop.example/app.js cut, the render loses 2 words and 1 link, from “In stock”"
        );
        page.lost_rendered = Some(crate::render_loss(&whole, &[&whole]));
        assert_eq!(said(&RULE, &[page]), "");
    }
}
