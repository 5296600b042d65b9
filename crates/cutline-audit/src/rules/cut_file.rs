use cutline_core::{
    ByteSize,
    record::{PageRecord, Severity},
};

use crate::{
    rule::{Check, Findings, Rule},
    size,
};

pub(super) const RULE: Rule = Rule {
    code: "cut-file",
    severity: Severity::Note,
    title: "A file that is not a page is cut",
    explanation: "\
        A download or another file that is not read for the index is over the byte limit. That \
        does no harm unless a page needs it to render, which is `cut-resource`.",
    fix: "\
        Nothing, unless crawlers need the whole file. Disallow it in robots.txt to save the \
        transfer.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    if let Some(fetch) =
        size::content(record).filter(|fetch| size::is_cut(fetch) && !size::is_document(fetch))
    {
        let kind = fetch.content_type.as_deref().unwrap_or("unknown");
        findings
            .add(format!("A file of type {kind} is cut at {}.", ByteSize(fetch.limit)))
            .about(kind);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_big_download_is_no_error() {
        let mut file = PageRecord::new(url("/a.zip"), "cutline");
        file.fetch = Some(fetched(200, "application/zip", 2 * LIMIT));
        assert_eq!(crate::page(&file).len(), 1);
        assert_eq!(said(&RULE, &[file]), "note: A file of type application/zip is cut at 8 KiB.");
    }
}
