//! Renders. The cap on memory holds for each of the browser's processes too.

use super::*;

const BROWSER_MEMORY: usize = 4096 * MIB;
const UNHURRIED: [&str; 4] = ["--render-timeout", "10m", "--limit", "1GiB"];

/// The record of a page that runs `script`, where `/N` is a text of N bytes.
async fn rendered(script: &str) -> Value {
    let page = Reply::html(format!("<body><script>(async () => {{ {script} }})()</script>"));
    let origin = Origin::start(move |seen| match seen.path[1..].parse() {
        Ok(bytes) => long("text/plain", "", " ", bytes),
        Err(_) if seen.path == "/" => page.clone(),
        Err(_) => Reply::status(404),
    })
    .await;
    let url = origin.url("/");
    let record = Desk::capped(BROWSER_MEMORY)
        .json(&[&["inspect", url.as_str()], &UNHURRIED[..]].concat())
        .await;
    assert!(record["rendered"].is_object(), "{}", record["render"]);
    record
}

/// Asserts that a render stops with `words` once `statement` has run more than `limit` times.
async fn repeating(statement: &str, limit: usize, words: &str) {
    holds(statement, limit, async |count| {
        let record = rendered(&format!("for (let n = 0; n < {count}; n++) {statement}")).await;
        !says(&record["render"]["reason"], words)
    })
    .await;
}

#[tokio::test]
async fn dialogs_and_polls() {
    repeating("alert(n)", 10, "more than 10 dialogs").await;
    repeating("await fetch('/poll')", 10, "kept repeating").await;
}

#[tokio::test]
async fn messages_and_frames() {
    holds("messages", 50, async |count| {
        let record = rendered(&format!("for (let n = 0; n < {count}; n++) console.error(n)")).await;
        record["render"]["console"].as_array().unwrap().len() == count
    })
    .await;
    holds("a message", 1000, async |bytes| {
        let record = rendered(&format!("console.error('a'.repeat({bytes}))")).await;
        record["render"]["console"][0]["text"].as_str().unwrap().len() == bytes
    })
    .await;
    holds("frames", 16, async |depth| {
        let nest = "at = at.body.appendChild(at.createElement('iframe')).contentDocument";
        let script = format!(
            "let at = document; for (let n = 0; n < {depth}; n++) {nest}; at.body.append('deep')"
        );
        rendered(&script).await["rendered"]["text"] == "deep"
    })
    .await;
}

#[tokio::test]
#[ignore = "slow"]
async fn requests() {
    repeating("await fetch('/data?' + n).catch(() => {})", 500, "more than 500 requests").await;
    repeating(
        "await fetch('/' + ((8 << 20) + n)).then(it => it.text(), () => {})",
        8,
        "passed 64 MiB",
    )
    .await;
    holds("unsent", 1000, async |count| {
        // One after another, they would outlast the page's clock.
        let put = "fetch('/data?' + n, { method: 'PUT' }).catch(() => {})";
        let record = rendered(&format!("for (let n = 0; n < {count}; n++) {put}")).await;
        record["resources"].as_array().unwrap().len() == count
    })
    .await;
}

#[tokio::test]
#[ignore = "slow"]
async fn bytes() {
    holds_within("DOM", 32 * MIB, KIB, async |bytes| {
        let add = "document.body.appendChild(document.createElement('meta')).content = part";
        let script =
            format!("const part = 'a'.repeat({bytes} / 10); for (let n = 0; n < 10; n++) {add}");
        rendered(&script).await["render"]["limit"] != "dom"
    })
    .await;
    holds("response", 64 * MIB, async |bytes| {
        let page = long("text/html", "<script></script><!--", " ", bytes);
        let render = &inspected(BROWSER_MEMORY, page, &UNHURRIED).await["render"];
        assert!(
            render["state"] == "rendered" || says(&render["reason"], "more than 64 MiB"),
            "{render}"
        );
        render["state"] == "rendered"
    })
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "slow"]
async fn memory() {
    holds_within("MiB", 1024, 150, async |mebibytes| {
        let take = "(window.held ??= []).push(new Uint8Array(1 << 20).fill(1))";
        let linger = "for (let n = 0; n < 200; n++) await fetch('/data?' + n)";
        let record =
            rendered(&format!("for (let n = 0; n < {mebibytes}; n++) {take}; {linger}")).await;
        record["render"]["limit"] != "memory"
    })
    .await;
}
