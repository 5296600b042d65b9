//! A picture of a rendered page.

use askama::{Template, filters::HtmlSafe};
use base64::{Engine, prelude::BASE64_STANDARD};

/// A PNG, carried in the file.
#[derive(Debug, Template)]
#[template(path = "parts/screenshot.html")]
pub(crate) struct Screenshot {
    base64: String,
}

impl HtmlSafe for Screenshot {}

impl Screenshot {
    pub(crate) fn new(png: &[u8]) -> Self {
        Self { base64: BASE64_STANDARD.encode(png) }
    }
}
