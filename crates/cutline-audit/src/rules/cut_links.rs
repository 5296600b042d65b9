use cutline_core::record::{PageRecord, Severity};

use crate::{
    compare,
    fixes::best_fix,
    rule::{Check, Findings, Rule},
    words::counted,
};

pub(super) const RULE: Rule = Rule {
    code: "cut-links",
    severity: Severity::Error,
    title: "Links are cut off",
    explanation: "\
        Links lie past the byte limit, so they are not followed, and a page that only they lead \
        to is never found. It is a warning if the page also links to each of those URLs before \
        the cut.",
    fix: "Make the page lighter; `cutline inspect` shows what its bytes are spent on.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let Some(lost) = record.lost.as_ref().filter(|lost| !lost.links.is_empty()) else { return };
    let kept: Vec<_> = record.raw.iter().collect();
    let mut only_there = compare::new_links(&lost.links, &kept);
    let first = only_there.next();
    let which = match first.map(|first| (&first.url, only_there.count())) {
        None => "The page links to the same URLs earlier".to_owned(),
        Some((url, 0)) => format!("Nothing before the cut leads to {url}"),
        Some((url, more)) => {
            format!("Nothing before the cut leads to {url} or {}", counted(more, "other URL"))
        }
    };
    let message = format!("The cut takes {}. {which}.", counted(lost.links.len(), "link"));
    let offset = first.unwrap_or(&lost.links[0]).offset;
    findings.add(message).at(offset).fix(best_fix(record)).milder_if(first.is_none());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_url_that_is_also_linked_earlier_is_not_lost() {
        let link = "<a href=/b></a>";
        assert_eq!(
            said(&RULE, &[past_the_cut(link)]),
            "error@8092: The cut takes 1 link. Nothing before the cut leads to https://shop.example/b."
        );
        assert!(
            said(&RULE, &[html(&[link, &filler(LIMIT), link].concat())]).starts_with("warning")
        );
    }
}
