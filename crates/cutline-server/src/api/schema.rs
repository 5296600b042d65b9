//! How OpenAPI describes the library's types, and the fields that have several spellings.

#![expect(dead_code, reason = "these types are only described")]

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(crate) enum Strings {
    List(Vec<String>),
    One(String),
}

/// `true` is `always`, and `false` is `never`.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(crate) enum Render {
    Switch(bool),
    Mode(RenderMode),
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RenderMode {
    Auto,
    Always,
    Never,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(crate) enum WebhookOrUrl {
    Url(String),
    Webhook(super::WebhookRequest),
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(crate) struct Binary(Vec<u8>);

/// Everything known about one URL, as one client met it. A part that does not apply is null or empty.
#[derive(ToSchema)]
pub(crate) struct PageRecord {
    url: String,
    final_url: String,
    client: String,
    /// `queued`, `fetched`, `indexed`, `redirected`, `duplicate`, `noindex`, `blocked`, `skipped`,
    /// `gone` or `failed`.
    state: String,
    /// Why, in words.
    reason: Option<String>,
    /// Why, as a stable code.
    cause: Option<String>,
    referrer: Option<String>,
    depth: u32,
    fetch: Option<FetchRecord>,
    raw: Option<Document>,
    rendered: Option<Document>,
    #[schema(value_type = Vec<Object>)]
    resources: (),
    #[schema(value_type = Option<Object>)]
    lost: (),
    findings: Vec<Finding>,
}

/// One response, and how it was cut.
#[derive(ToSchema)]
pub(crate) struct FetchRecord {
    status: u16,
    content_type: Option<String>,
    limit: u64,
    header_bytes: u64,
    body_bytes: u64,
    /// `length` (the limit), `time`, `disconnect` or `decode`.
    truncated: Option<String>,
    #[schema(value_type = Vec<Object>)]
    redirects: (),
}

/// What a page says.
#[derive(ToSchema)]
pub(crate) struct Document {
    title: Option<String>,
    description: Option<String>,
    canonical: Option<String>,
    robots: Vec<String>,
    text: String,
    #[schema(value_type = Vec<Object>)]
    links: (),
    #[schema(value_type = Vec<Object>)]
    structured_data: (),
}

#[derive(ToSchema)]
pub(crate) struct Finding {
    code: String,
    severity: String,
    message: String,
    fix: String,
    offset: Option<u64>,
}

#[derive(ToSchema)]
pub(crate) struct Progress {
    visited: u64,
    queued: u64,
    fetched: u64,
    unchanged: u64,
    failed: u64,
    retried: u64,
    cut: u64,
    rendered: u64,
    unrendered: u64,
    bytes: u64,
}

#[derive(ToSchema)]
pub(crate) struct Change {
    sequence: u64,
    #[schema(format = DateTime)]
    at: String,
    /// `new`, `changed` or `removed`.
    change: String,
    url: String,
    client: String,
    reason: Option<String>,
}

#[derive(ToSchema)]
pub(crate) struct Hits {
    total: u64,
    hits: Vec<Hit>,
}

#[derive(ToSchema)]
pub(crate) struct Hit {
    url: String,
    title: String,
    /// Plain text, as the title is: escape both for HTML.
    snippet: String,
    /// The parts of the snippet that match, in order and apart.
    highlights: Vec<Highlight>,
    score: f32,
    client: String,
}

/// Offsets in bytes of UTF-8, from `start` up to but not including `end`.
#[derive(ToSchema)]
pub(crate) struct Highlight {
    start: u64,
    end: u64,
}

#[derive(ToSchema)]
pub(crate) struct HostState {
    host: String,
    /// How many requests it bears at once.
    connections: u32,
    /// The requests a second that its refusals have brought it down to.
    rate: Option<f64>,
    #[schema(format = DateTime)]
    held_until: Option<String>,
}

#[derive(ToSchema)]
pub(crate) struct HostSample {
    host: String,
    #[schema(format = DateTime)]
    at: String,
    connections: u32,
    max_rate: Option<f64>,
    held_ms: u64,
    period_ms: u64,
    requests: u32,
    errors: u32,
    latency_ms: Option<f64>,
    /// Why the pace changed, if it did.
    change: Option<String>,
}

#[derive(ToSchema)]
pub(crate) struct Client {
    name: String,
    user_agent: String,
    robots_tokens: Vec<String>,
    limit: Option<u64>,
    render: RenderMode,
    share: u32,
    #[schema(value_type = Object)]
    quota: (),
}
