//! What a page says.

use serde::{Deserialize, Serialize};

/// A page as the index sees it.
///
/// An `offset` is the body byte, before character decoding, at which an element starts. In a
/// rendered document it is a byte of the rendered HTML.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Document {
    /// The title.
    pub title: Option<String>,
    /// The meta description.
    pub description: Option<String>,
    /// The canonical URL in normal form, from the head or a `Link` header.
    pub canonical: Option<String>,
    /// The robots directives that bind this client, from meta elements and headers, in lower case.
    pub robots: Vec<String>,
    /// The visible text, a line for each block.
    pub text: String,
    /// The HTTP and HTTPS links, in document order.
    pub links: Vec<Link>,
    /// JSON-LD, Microdata and RDFa items.
    pub structured_data: Vec<StructuredData>,
    /// The headings, in document order.
    pub headings: Vec<Heading>,
    /// Versions in other languages, from the head and `Link` headers.
    pub hreflang: Vec<Alternate>,
    /// A meta refresh or `Refresh` header that leads to another URL.
    pub refresh: Option<Refresh>,
    /// The `lang` of the root element.
    pub language: Option<String>,
    /// The character encoding that the bytes were read in.
    pub encoding: Option<String>,
    /// Whether it has script or frames, so that rendering could change it.
    pub scripted: bool,
    /// Faults in the document that were worked around, and limits that it reached.
    pub warnings: Vec<String>,
}

impl Document {
    /// Whether a directive keeps the page out of the index.
    pub fn noindex(&self) -> bool {
        self.robots.iter().any(|rule| rule == "noindex" || rule == "none")
    }

    /// Whether a directive asks that none of its links be followed.
    pub fn nofollow(&self) -> bool {
        self.robots.iter().any(|rule| rule == "nofollow" || rule == "none")
    }
}

/// A link to an HTTP or HTTPS URL.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Link {
    /// Where it leads, in normal form.
    pub url: String,
    /// Its text, or else its image's `alt` or its `title`.
    pub text: String,
    /// Where it starts.
    pub offset: u64,
    /// Its `rel` words, in lower case.
    pub rel: Vec<String>,
}

impl Link {
    /// Whether its `rel` asks crawlers not to follow it.
    pub fn nofollow(&self) -> bool {
        self.rel.iter().any(|word| matches!(word.as_str(), "nofollow" | "ugc" | "sponsored"))
    }
}

/// One top-level item of structured data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct StructuredData {
    /// How it is written.
    pub syntax: Syntax,
    /// Its types, with schema.org's shortened to `Product` and the like.
    pub types: Vec<String>,
    /// The item.
    pub data: serde_json::Value,
    /// Where it starts.
    pub offset: u64,
}

/// A way of writing structured data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Syntax {
    /// JSON-LD.
    #[default]
    JsonLd,
    /// Microdata.
    Microdata,
    /// RDFa.
    Rdfa,
}

/// An `h1` to `h6`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Heading {
    /// 1 to 6.
    pub level: u8,
    /// Its text.
    pub text: String,
    /// Where it starts.
    pub offset: u64,
}

/// A version of the page in another language.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Alternate {
    /// The `hreflang` value, as written.
    pub language: String,
    /// Its URL, in normal form.
    pub url: String,
    /// Where it starts; `None` if it is not in the body.
    pub offset: Option<u64>,
}

/// A redirect by meta refresh or `Refresh` header.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Refresh {
    /// The delay.
    pub seconds: u64,
    /// Where it leads, in normal form.
    pub url: String,
}
