//! The `Link` header of RFC 8288.

/// One `<target>; name=value` of a header line.
pub(super) struct HeaderLink<'a> {
    pub(super) target: &'a str,
    parameters: Vec<(&'a str, &'a str)>,
}

impl<'a> HeaderLink<'a> {
    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|&(_, v)| v)
    }

    pub(super) fn is(&self, relation: &str) -> bool {
        crate::html::words(self.get("rel").unwrap_or_default())
            .any(|w| w.eq_ignore_ascii_case(relation))
    }
}

pub(super) fn parse(mut line: &str) -> impl Iterator<Item = HeaderLink<'_>> {
    std::iter::from_fn(move || {
        let (target, mut rest) = line.split_once('<')?.1.split_once('>')?;
        let mut parameters = Vec::new();
        while let Some(parameter) = rest.trim_ascii_start().strip_prefix(';') {
            let (name, after) = split_before(parameter, &['=', ';', ',']);
            let value;
            (value, rest) = after.strip_prefix('=').map_or(("", after), split_value);
            parameters.push((name.trim_ascii(), value.trim_ascii()));
        }
        line = rest;
        Some(HeaderLink { target, parameters })
    })
}

/// A token or a quoted string, and what follows it.
fn split_value(text: &str) -> (&str, &str) {
    let Some(quoted) = text.trim_ascii_start().strip_prefix('"') else {
        return split_before(text, &[';', ',']);
    };
    let mut escaped = false;
    let is_end = |c| {
        let was_escaped = escaped;
        escaped = c == '\\' && !was_escaped;
        c == '"' && !was_escaped
    };
    quoted.split_once(is_end).unwrap_or((quoted, ""))
}

fn split_before<'a>(text: &'a str, delimiters: &[char]) -> (&'a str, &'a str) {
    text.split_at(text.find(delimiters).unwrap_or(text.len()))
}
