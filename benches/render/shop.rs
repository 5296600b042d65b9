//! The page that is rendered: a React app with one script of about 200 KB and one request for data.

use std::path::PathBuf;
use std::process::Command;

use cutline_core::Clients;
use cutline_fetch::{Fetcher, Reach, Request};
use cutline_render::{Job, Rendering};
use cutline_testkit::{Origin, Reply};
use serde_json::json;
use url::Url;

/// What the page shows once all of it has run. `puppeteer.js` looks for the same.
const PROOF: [&str; 2] = ["50 products", "Made with React"];

/// The folder of the test apps, with its packages installed.
pub(crate) fn apps() -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/apps");
    if !folder.join("node_modules").is_dir() {
        let npm = Command::new("npm").arg("ci").current_dir(&folder).status();
        assert!(npm.expect("npm is installed").success());
    }
    folder
}

pub(crate) async fn serve() -> Origin {
    let node =
        Command::new("node").args(["bundle.js", "src/react.jsx"]).current_dir(apps()).output();
    let bundle = node.expect("Node is installed").stdout;
    let products = (1..=50).map(|n| json!({ "name": format!("Teapot {n}"), "price": n }));
    let products = serde_json::Value::from_iter(products).to_string();
    Origin::site([
        ("/", Reply::html(shell(""))),
        ("/app.js", Reply::script(bundle)),
        ("/products.json", Reply::new("application/json", products)),
    ])
    .await
}

/// The page's HTML, with one more script at its end.
pub(crate) fn shell(script: &str) -> String {
    let app = "<!doctype html><title>Shop</title><div id=app></div><script src=/app.js></script>";
    if script.is_empty() { app.to_owned() } else { format!("{app}<script>{script}</script>") }
}

pub(crate) async fn job(fetcher: &Fetcher, url: Url) -> Job {
    let client = Clients::built_in().get("cutline").expect("it is built in");
    let request = Request::new(url.clone(), client.clone(), Reach::target(&url));
    Job::new(fetcher.fetch(request).await.expect("the server answers"), client)
}

pub(crate) fn is_whole(rendering: &Rendering) -> bool {
    rendering.html.as_ref().is_some_and(|html| PROOF.iter().all(|text| html.contains(text)))
}
