use cutline_core::{
    ByteSize,
    record::{PageRecord, Severity},
    urls,
};

use crate::{
    rule::{Check, Findings, Rule},
    size,
    words::{quoted, without_query},
};

pub(super) const RULE: Rule = Rule {
    code: "cut-resource",
    severity: Severity::Error,
    title: "A script, style sheet or data file is cut",
    explanation: "\
        Each resource of a render has a byte limit of its own, counted after decompression. A \
        script or a JSON file that is cut seldom parses, so all of it is lost, not only its end. \
        It is a warning for a frame or a style sheet from another origin.",
    fix: "Split it into files that are each under the limit. Compression does not help.",
    check: Check::Page(check),
};

fn check(record: &PageRecord, findings: &mut Findings) {
    for resource in &record.resources {
        let Some(fetch) = resource.fetch.as_ref().filter(|fetch| size::is_cut(fetch)) else {
            continue;
        };
        let (kind, url) = (&*resource.kind, &resource.url);
        let measured = record.lost_rendered.as_ref().and_then(|loss| loss.resource_bytes.get(url));
        let whole =
            measured.map_or_else(|| size::stated(fetch), |bytes| fetch.header_bytes + bytes);
        let mut message = format!("The {kind} {url} is cut at {}", ByteSize(fetch.limit));
        if whole > fetch.limit {
            message += &format!(
                ", which loses {} of its {}",
                ByteSize(whole - fetch.limit),
                ByteSize(whole)
            );
        }
        let mut console = record.render.iter().flat_map(|render| &render.console);
        if let Some(error) =
            console.find(|said| said.url.as_ref() == Some(url) && said.text.contains("SyntaxError"))
        {
            message += &format!(". None of it runs: {}", quoted(&error.text));
        }
        let is_foreign = urls::origin_of(url) != urls::origin_of(&record.final_url);
        findings
            .add(message + ".")
            .about(without_query(url))
            .milder_if(is_foreign && matches!(kind, "document" | "stylesheet"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_says_how_much_is_lost() {
        let page =
            |bytes| loading("script", &url("/app.js"), Ok(fetched(200, "text/javascript", bytes)));
        assert_eq!(
            said(&RULE, &[page(ROOM + 1024)]),
            "error: The script https://shop.example/app.js is cut at 8 KiB, which loses 1 KiB of its 9 KiB."
        );
        assert_eq!(said(&RULE, &[page(ROOM)]), "");
    }
}
