use cutline_core::{
    ByteSize,
    record::{Finding, PageRecord, Severity},
};

use crate::{
    fixes::best_fix,
    rule::{Check, Rule},
    size,
    words::{number, without_query},
};

pub(super) const RULE: Rule = Rule {
    code: "over-budget",
    severity: Severity::Error,
    title: "A page or a resource is over its byte budget",
    explanation: "\
        It is bigger than a `--budget` of `cutline check` allows. Bytes are counted as for the \
        cut: the head and the decoded body.",
    fix: "Make it lighter, or raise its budget.",
    check: Check::OnRequest,
};

/// Holds a page and its resources to budgets. `budget` is given each URL, and whether it is a page's.
pub fn over_budget(
    record: &PageRecord,
    budget: impl Fn(&str, bool) -> Option<ByteSize>,
) -> Vec<Finding> {
    let judge = |name: &str, bytes: u64, budget: Option<ByteSize>| {
        let budget = budget.filter(|budget| bytes > budget.0)?;
        Some(RULE.finding(format!(
            "The {name} takes {} bytes, over its budget of {}.",
            number(bytes),
            number(budget.0)
        )))
    };
    let page = size::content(record).and_then(|fetch| {
        let mut finding = judge(
            "page",
            size::whole_bytes(record)?,
            budget(&record.url, size::is_document(fetch)),
        )?;
        finding.fix = best_fix(record).unwrap_or(finding.fix);
        Some(finding)
    });
    let resources = record.resources.iter().filter_map(|resource| {
        let (name, bytes) =
            (format!("{} {}", resource.kind, resource.url), size::stated(resource.fetch.as_ref()?));
        let mut finding = judge(&name, bytes, budget(&resource.url, false))?;
        finding.subject = Some(without_query(&resource.url).to_owned());
        Some(finding)
    });
    page.into_iter().chain(resources).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_page_at_its_budget_is_within_it() {
        let over = |bytes| over_budget(&html("Tea"), |_, _| Some(ByteSize(bytes)));
        assert_eq!(over(102)[0].message, "The page takes 103 bytes, over its budget of 102.");
        assert_eq!(over(103), []);
    }
}
