//! What happened in the browser.

use serde::{Deserialize, Serialize};

use super::{Cause, FetchRecord};

/// How a render went.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RenderRecord {
    /// How it ended.
    pub state: RenderState,
    /// Why, unless it simply settled.
    pub reason: Option<String>,
    /// Milliseconds that it took.
    pub total_ms: u64,
}

/// How a render ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum RenderState {
    /// The page settled.
    #[default]
    Rendered,
    /// It reached a limit; the DOM is what there was by then.
    Partial,
    /// There is no DOM, so the raw form stands.
    Failed,
    /// No browser is installed, so the raw form stands.
    NoBrowser,
}

/// Something that a page asked for while it rendered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Resource {
    /// Its URL.
    pub url: String,
    /// What it is for: `script`, `stylesheet`, `xhr`, `fetch`, `document`, `image` and so on.
    pub kind: String,
    /// The request's method.
    pub method: String,
    /// What became of it.
    pub state: ResourceState,
    /// Why, in words, unless it was fetched.
    pub reason: Option<String>,
    /// Why, as a stable code.
    pub cause: Option<Cause>,
    /// Whether the shared cache served it.
    pub cached: bool,
    /// The response.
    pub fetch: Option<FetchRecord>,
    /// A hash of the body that the page was given, by which a refresh tells that it changed.
    pub digest: Option<String>,
}

/// What became of a resource.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ResourceState {
    /// The page got an answer.
    #[default]
    Fetched,
    /// robots.txt or the address guard forbids it.
    Blocked,
    /// A render does not ask for it.
    Skipped,
    /// No answer came.
    Failed,
}
