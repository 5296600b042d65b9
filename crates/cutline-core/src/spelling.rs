//! Hints for slips in what people type.

/// The known name that `typed` most likely misspells, if any is close.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// Names the first character in `text` that editors and web pages put in place of a plain one, or
/// that does not show.
pub fn stray(text: &str) -> Option<&'static str> {
    text.chars().find_map(|c| match c {
        '\u{a0}' | '\u{202f}' => Some("a no-break space"),
        '\u{200b}' => Some("a zero-width space"),
        '\u{feff}' => Some("a byte-order mark"),
        '‘' | '’' | '“' | '”' | '„' => Some("a curly quote"),
        _ => None,
    })
}
