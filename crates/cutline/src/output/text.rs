//! Words and figures for a terminal.

use std::fmt::{self, Display, Write};

use indicatif::HumanCount;

/// Shows text from a page or a user so that it cannot steer the terminal or reorder the line.
pub(crate) fn plain(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|c| match c {
            '\n' | '\t' => f.write_char(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(f, "{}", c.escape_unicode())
            }
            c if c.is_control() => write!(f, "{}", c.escape_unicode()),
            c => f.write_char(c),
        })
    })
}

/// "1 page" or "1,200 pages".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_shown_not_obeyed() {
        let shown = plain("a\u{1b}[2J\u{9b}\r\nb\u{202e}é").to_string();
        assert_eq!(shown, r"a\u{1b}[2J\u{9b}\u{d} b\u{202e}é");
    }
}
