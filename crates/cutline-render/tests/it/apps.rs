//! Small real apps give the text that plain Chromium shows, and lose it when their bundle is cut.

use std::ffi::OsStr;
use std::path::Path;

use cutline_core::ByteSize;
use cutline_core::record::{ConsoleKind, Truncation};
use cutline_testkit::{Origin, Reply};
use tokio::process::Command;

use crate::rig::{Inspect, Rig};

const SHELL: &str =
    "<!doctype html><title>Shop</title><div id=app></div><script src=/app.js></script>";
const JSON: &str = r#"[{"name": "Kettle", "price": "€30"}, {"name": "Teapot", "price": "€12"}]"#;
const FRAGMENT: &str = "<h1>2 products</h1><p><a href=/products/Kettle>Kettle</a> costs €30</p>
    <p><a href=/products/Teapot>Teapot</a> costs €12</p><div hx-post=/footer hx-trigger='load delay:300ms'></div>";

async fn node(args: &[&OsStr]) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/apps");
    assert!(folder.join("node_modules").is_dir(), "run `npm ci` in {}", folder.display());
    let output = Command::new("node").args(args).current_dir(folder).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

async fn check(source: &str, framework: &str) {
    let bundle = node(&["bundle.js".as_ref(), source.as_ref()]).await;
    let origin = Origin::site([
        ("/", Reply::html(SHELL)),
        ("/app.js", Reply::script(&bundle).gzip()),
        ("/products.json", Reply::new("application/json", JSON)),
        ("/products.html", Reply::html(FRAGMENT)),
        ("/footer", Reply::html("<footer>Made with htmx</footer>")),
    ])
    .await;
    let (rig, url) = (Rig::new(), origin.url("/"));

    let plain =
        node(&["plain.js".as_ref(), rig.renderer.browser().as_ref(), url.as_str().as_ref()]).await;
    let rendering = rig.render(url.clone()).await;
    let footer = format!("Made with {framework}");
    assert_eq!(rendering.lines(), ["2 products", "Kettle costs €30", "Teapot costs €12", &footer]);
    let letters = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(letters(&rendering.document().text), letters(&plain));
    assert_eq!(rendering.document().links.len(), 2);
    assert_eq!(rendering.record.console, []);

    let rig = rig.client(|client| client.limit = Some(ByteSize(bundle.len() as u64 / 2)));
    let cut = rig.render(url).await;
    assert_eq!(cut.lines(), [""; 0]);
    assert_eq!(cut.resource("/app.js").fetch.as_ref().unwrap().truncated, Some(Truncation::Length));
    assert_eq!(cut.record.console[0].kind, ConsoleKind::Exception);
}

#[tokio::test]
async fn react() {
    check("src/react.jsx", "React").await;
}

#[tokio::test]
async fn vue() {
    check("src/vue.js", "Vue").await;
}

#[tokio::test]
async fn lit() {
    check("src/lit.js", "Lit").await;
}

#[tokio::test]
async fn htmx() {
    check("src/htmx.js", "htmx").await;
}
