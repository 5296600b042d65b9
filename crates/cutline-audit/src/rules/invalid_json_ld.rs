use cutline_core::record::{PageRecord, Severity};

use crate::{
    rule::{Check, Findings, Rule},
    words::counted,
};

pub(super) const RULE: Rule = Rule {
    code: "invalid-json-ld",
    severity: Severity::Error,
    title: "JSON-LD cannot be read",
    explanation: "\
        A `<script type=\"application/ld+json\">` does not hold valid JSON, so all of its \
        structured data is lost. A block that the cut ends is `cut-structured-data` instead.",
    fix: "Write the block with a JSON serialiser, not with a text template.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    for (form, has_offsets) in [(&record.raw, true), (&record.rendered, false)] {
        let blocks = form.iter().flat_map(|form| &form.invalid_json_ld);
        let cut_block = record
            .raw
            .iter()
            .flat_map(|raw| &raw.invalid_json_ld)
            .any(|block| block.unclosed && record.is_cut());
        // A browser closes the block that the cut ended, so the render has it too.
        let mut blocks = blocks.filter(|block| !cut_block || (has_offsets && !block.unclosed));
        if let Some(first) = blocks.next() {
            let message = format!(
                "{} of JSON-LD cannot be read: {}.",
                counted(blocks.count() + 1, "block"),
                first.message
            );
            findings.add(message).at(has_offsets.then_some(first.offset));
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_block_that_is_cut_is_not_the_authors_fault() {
        let block =
            |json: &str| [html(&format!("<script type=application/ld+json>{json}</script>"))];
        assert!(
            said(&RULE, &block("{oops"))
                .starts_with("error@0: 1 block of JSON-LD cannot be read: ")
        );
        assert_eq!(said(&RULE, &block(&format!("[{}1]", "1,".repeat(LIMIT)))), "");
    }
}
