use cutline_core::{
    ByteSize,
    record::{PageRecord, ReadOnState, Severity},
};

use crate::{
    fixes::best_fix,
    rule::{Check, Findings, Rule},
    size,
};

pub(super) const RULE: Rule = Rule {
    code: "cut-page",
    severity: Severity::Error,
    title: "The page is cut, and what it loses is not known in full",
    explanation: "\
        A crawler stops at its byte limit, which counts the response's head and its decoded \
        body, and treats what it has as the whole page. This is reported when the rest was not \
        read: without `--audit`, when the second request failed or broke off, or when it reached \
        its ceiling of 128 MiB.",
    fix: "Make the page lighter; `cutline inspect` shows what its bytes are spent on.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    let Some(fetch) =
        size::content(record).filter(|fetch| size::is_cut(fetch) && size::is_document(fetch))
    else {
        return;
    };
    let rest = match &record.read_on {
        Some(read) if read.state == ReadOnState::Whole => return,
        Some(read) => format!(
            "The rest was not read to its end: {}",
            read.reason.as_deref().unwrap_or_default()
        ),
        None => "A crawl with --audit tells what that loses".to_owned(),
    };
    let size = Some(size::stated(fetch)).filter(|size| *size > fetch.limit);
    let size = size.map(|size| format!(" of its {}", ByteSize(size))).unwrap_or_default();
    let message = format!("The page is cut at {}{size}. {rest}.", ByteSize(fetch.limit));
    findings.add(message).at(fetch.body_bytes).fix(best_fix(record));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_cut_is_reported_without_reading_on() {
        let mut page = html(&filler(2 * LIMIT));
        assert_eq!(said(&RULE, &[page.clone()]), "");
        (page.lost, page.read_on) = (None, None);
        assert_eq!(
            said(&RULE, &[page]),
            "error@8092: The page is cut at 8 KiB of its 16.1 KiB. A crawl with --audit tells what that loses."
        );
    }
}
