//! What an editor can do to a robots.txt that changes its meaning and does not show.

use encoding_rs::{Encoding, UTF_8};

use super::lines::{numbered, without_comment};
use crate::spelling;

/// The file as UTF-8 if it is marked as UTF-16.
pub(super) fn from_utf16(file: &[u8]) -> Option<String> {
    let (encoding, _) = Encoding::for_bom(file).filter(|&(encoding, _)| encoding != UTF_8)?;
    Some(encoding.decode(file).0.into_owned())
}

pub(super) const UTF16_WARNING: &str =
    "the file is UTF-16, in which Google reads no rule; save it as UTF-8";

/// A warning for the first line that may not be read as it looks.
pub(super) fn warning(file: &[u8]) -> Option<String> {
    numbered(file).find_map(|(number, line)| {
        let text = str::from_utf8(without_comment(line)).ok().filter(|text| !text.contains('\0'));
        let Some(text) = text else {
            return Some(format!("line {number} is not UTF-8; save the file as UTF-8"));
        };
        spelling::stray(text).map(|stray| format!("line {number} holds {stray}; type it again"))
    })
}
