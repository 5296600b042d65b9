//! Reading past the cut.

use super::*;

/// How far the audit gets with a page of `unit` over and over.
async fn is_read_whole(memory: usize, unit: &str, bytes: usize) -> bool {
    let origin = Origin::site([("/", long("text/html", "", unit, bytes))]).await;
    let url = origin.url("/");
    let args = ["inspect", url.as_str(), "--render", "never", "--timeout", "10m"];
    let told = Desk::capped(memory).ok(&args).await.stdout;
    assert!(told.contains("Past the cut"), "{told}");
    !told.contains("ceiling")
}

#[tokio::test]
#[ignore = "slow"]
async fn bytes_past_the_cut() {
    let paragraph =
        "<p>Some words of a paragraph that is of the usual length, <b>more</b> or less.</p>\n";
    holds_within("bytes", 128 * MIB, KIB, async |bytes| {
        is_read_whole(1024 * MIB, paragraph, bytes).await
    })
    .await;
}

#[tokio::test]
#[ignore = "slow"]
async fn tags_past_the_cut() {
    for unit in ["<b>", "<h1>x", "<a href=/x>y"] {
        holds_within(unit, 4_000_000, 100, async |tags| {
            is_read_whole(3072 * MIB, unit, 2 * MIB + tags * unit.len()).await
        })
        .await;
    }
}
