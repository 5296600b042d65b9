//! HTML syntax: from decoded text to a stream of elements that open and close, with no tree.

mod element;
mod name;
mod skip;
mod stack;
mod tokenizer;
mod walker;

pub(crate) use element::{Element, unescape, words};
pub(crate) use name::{Name, Traits};
pub(crate) use tokenizer::{Token, Tokenizer};
pub(crate) use walker::{Closed, Dialect, Run, Visitor, skim, walk};

/// A range of bytes in the decoded text.
pub(crate) type Span = std::ops::Range<usize>;
