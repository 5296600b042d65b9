//! HTML's syntax, for writing a tree so that it reads back the same.

/// Whether an HTML element has no content and no end tag.
pub(super) fn is_void(name: &str) -> bool {
    const VOID: &[&str] = &[
        "area", "base", "basefont", "bgsound", "br", "col", "embed", "hr", "img", "input",
        "keygen", "link", "meta", "param", "source", "track", "wbr",
    ];
    VOID.contains(&name)
}

/// Whether an HTML element's content is text in which nothing can be escaped.
pub(super) fn is_raw(name: &str) -> bool {
    matches!(name, "iframe" | "noembed" | "noframes" | "noscript" | "script" | "style")
}

/// Writes text, or an attribute's value.
pub(super) fn push_escaped(html: &mut String, text: &str, in_attribute: bool) {
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|b| matches!(b, b'&' | b'<' | b'>' | b'"' | b'\r')) {
        html.push_str(&rest[..at]);
        html.push_str(match rest.as_bytes()[at] {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            b'\r' => "&#13;",
            _ if in_attribute => "&quot;",
            _ => "\"",
        });
        rest = &rest[at + 1..];
    }
    html.push_str(rest);
}

/// Makes the content of the raw element `name` unable to end it early, or to keep it open.
///
/// A script can put any text there. The escapes mean the same in JSON and JavaScript strings.
pub(super) fn defuse_raw(text: &str, name: &str) -> String {
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let tag = piece.strip_prefix('/').and_then(|tag| tag.get(..name.len()));
        let ends = tag.is_some_and(|tag| tag.eq_ignore_ascii_case(name));
        safe.push_str(if ends || (name == "script" && piece.starts_with("!--")) {
            "\\u003C"
        } else {
            "<"
        });
        safe.push_str(piece);
    }
    safe
}
