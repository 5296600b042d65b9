//! The part of a page's text that is stored for snippets. All of it is searched.
//!
//! Each hit's stored text must be decompressed, so its size bounds the time of a search.

use std::borrow::Cow;
use std::collections::HashSet;

/// This much is kept whole, and as much again of the passages that bring a new word.
const WHOLE_BYTES: usize = 96 << 10;

const PASSAGE_BYTES: usize = 256;

pub(super) fn excerpt(text: &str) -> Cow<'_, str> {
    if text.len() <= 2 * WHOLE_BYTES {
        return text.into();
    }
    let (mut kept, mut seen, mut rest) = (String::new(), HashSet::new(), text);
    while !rest.is_empty() && kept.len() < 2 * WHOLE_BYTES {
        let most = &rest[..rest.floor_char_boundary(PASSAGE_BYTES)];
        let end = most.rfind('\n').or_else(|| most.rfind(' ')).map_or(most.len(), |at| at + 1);
        let passage;
        (passage, rest) = rest.split_at(end);
        let known = seen.len();
        seen.extend(passage.split_ascii_whitespace());
        if kept.len() < WHOLE_BYTES || seen.len() > known {
            kept.push_str(passage);
        } else if !kept.ends_with('\n') {
            kept.push('\n');
        }
    }
    kept.into()
}
