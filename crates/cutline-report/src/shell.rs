//! What every file carries: its styles, its script, and the policy that allows nothing else.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use ring::digest::{SHA256, digest};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) const STYLE: &str = concat!(
    include_str!("../assets/theme.css"),
    include_str!("../assets/layout.css"),
    include_str!("../assets/tables.css"),
    include_str!("../assets/charts.css"),
);

pub(crate) const SCRIPT: &str =
    concat!(include_str!("../assets/reveal.js"), include_str!("../assets/table.js"));

/// The content security policy. It also forbids `style` attributes, so whatever has a computed
/// size is drawn in SVG.
pub(crate) fn policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        let [style, script] =
            [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
             img-src data:; base-uri 'none'; form-action 'none'; \
             require-trusted-types-for 'script'; trusted-types 'none'"
        )
    });
    &POLICY
}
