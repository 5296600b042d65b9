//! What an audit found.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::Link;

/// What lies past the cut.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Lost {
    /// The decoded bytes past the cut.
    pub body_bytes: u64,
    /// The text past the cut.
    pub text: String,
    /// The links past the cut.
    pub links: Vec<Link>,
    /// The elements past or across the cut.
    pub elements: Vec<Element>,
}

/// An element that matters to a crawler, and where it stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Element {
    /// What it is.
    pub kind: ElementKind,
    /// The body byte at which it starts.
    pub offset: u64,
    /// The body byte after its last.
    pub end: u64,
    /// What it says, in brief: a title's text, a script's `src`, an item's types.
    pub value: Option<String>,
}

impl Element {
    /// An element over the body bytes in `span`.
    pub fn new(kind: ElementKind, span: std::ops::Range<u64>, value: Option<String>) -> Self {
        Self { kind, offset: span.start, end: span.end, value }
    }
}

/// The kinds of [`Element`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ElementKind {
    /// `<title>`.
    Title,
    /// The meta description.
    Description,
    /// A robots meta element.
    Robots,
    /// A canonical link.
    Canonical,
    /// An hreflang link.
    Hreflang,
    /// A JSON-LD, Microdata or RDFa item.
    StructuredData,
    /// `<h1>` to `<h6>`.
    Heading,
    /// A script that runs.
    Script,
    /// A style sheet, linked or inline.
    Stylesheet,
}

/// Something that an owner should know about a page.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's stable code.
    pub code: String,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// The body byte that it concerns.
    pub offset: Option<u64>,
}

/// How much a finding matters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    #[default]
    Note,
    /// Likely to do harm.
    Warning,
    /// Something is lost or broken.
    Error,
}
