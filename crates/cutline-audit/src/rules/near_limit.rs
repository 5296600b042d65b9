use cutline_core::{
    ByteSize,
    record::{FetchRecord, PageRecord, Severity},
};

use crate::{
    fixes::best_fix,
    rule::{Check, Findings, Rule},
    size,
    words::{number, without_query},
};

pub(super) const RULE: Rule = Rule {
    code: "near-limit",
    severity: Severity::Warning,
    title: "The page or a resource is near the byte limit",
    explanation: "\
        It takes nine tenths of the limit or more, so a little growth will cut it. Google gives \
        its limit as 2 MB without saying whether that is 2,000,000 bytes or 2,097,152. Cutline \
        cuts at the second, and this warning starts below the first.",
    fix: "Make it lighter, or split it.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    if let Some(share) =
        size::content(record).filter(|fetch| size::is_document(fetch)).and_then(share)
    {
        findings.add(format!("The page takes {share}.")).fix(best_fix(record));
    }
    for resource in &record.resources {
        if let Some(share) = resource.fetch.as_ref().and_then(share) {
            findings
                .add(format!("The {} {} takes {share}.", resource.kind, resource.url))
                .about(without_query(&resource.url));
        }
    }
}

fn share(fetch: &FetchRecord) -> Option<String> {
    let (bytes, limit) = (size::kept(fetch), fetch.limit.max(1));
    (size::is_near_limit(fetch) && !size::is_cut(fetch)).then(|| {
        format!(
            "{} bytes, {}% of the {} limit",
            number(bytes),
            bytes * 100 / limit,
            ByteSize(limit)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_warns_by_two_million_bytes() {
        let page = |bytes: u64| {
            let mut page = html("Tea");
            let fetch = page.fetch.as_mut().unwrap();
            (fetch.limit, fetch.body_bytes) = (2 << 20, bytes - fetch.header_bytes);
            [page]
        };
        assert_eq!(
            said(&RULE, &page(2_000_000)),
            "warning: The page takes 2,000,000 bytes, 95% of the 2 MiB limit."
        );
        assert_eq!(said(&RULE, &page(1_800_000)), "");
        assert_eq!(said(&RULE, &[past_the_cut("Tea")]), "");
    }
}
