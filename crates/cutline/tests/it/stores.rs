//! Stores of every format, and folders that are none.
//!
//! Each folder in `tests/stores` was written by the release that brought its format, and never
//! changes. Beside it is what that release exported from it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::harness::Desk;

/// Whether `new` says all that `old` did.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            old.iter().all(|old| new.iter().any(|new| holds(new, old)))
        }
        _ => new == old,
    }
}

/// The folder of `tests/stores` with this name.
pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores").join(name)
}

/// Asserts that the desk's store gives all that was exported from a fixture.
pub(crate) async fn assert_whole(desk: &Desk, fixture: &Path) {
    for what in ["pages", "changes", "hosts"] {
        let then = fs::read(fixture.join(what).with_extension("json")).unwrap();
        let then: Vec<Value> = serde_json::from_slice(&then).unwrap();
        let now = desk.export(what).await;
        assert!(!then.is_empty() && now.len() == then.len(), "{what}");
        now.iter().zip(&then).for_each(|(now, then)| assert!(holds(now, then), "{now}\n{then}"));
    }
    assert!(desk.ok(&["export", "warc"]).await.bytes.starts_with(&[0x1f, 0x8b]));
    assert_eq!(desk.hits("lapsang").await, ["http://site.localhost/stock.html"]);
}

#[tokio::test]
async fn a_store_of_each_format_opens_whole_and_takes_more() {
    for format in 1..=cutline_store::FORMAT {
        let (desk, fixture) = (Desk::new(), fixture(&format!("format-{format}")));
        desk.copy(&fixture.join("store"), "cutline-store");
        assert_whole(&desk, &fixture).await;

        desk.write("more/index.html", "<p>More lapsang");
        desk.ok(&["crawl", "http://more.localhost", "--map", "http://more.localhost=more"]).await;
        desk.ok(&["reindex"]).await;
        assert_eq!(desk.hits("lapsang").await.len(), 2);
    }
}

#[tokio::test]
async fn a_newer_store_and_a_strangers_folder_are_refused_untouched() {
    let desk = Desk::new();
    desk.write("site/index.html", "<p>Home");
    desk.write("cutline-store/FORMAT", "cutline-store 999\n");
    for args in [&["crawl", "site"][..], &["search", "home"], &["export", "pages"], &["reindex"]] {
        desk.run(args).await.fails(3, "upgrade Cutline");
    }
    desk.run(&["crawl", "site", "--store", "site"]).await.fails(3, "holds other files");
    desk.run(&["search", "home", "--store", "nowhere"]).await.fails(3, "run `cutline crawl` first");
    assert_eq!(
        ["cutline-store", "site"].map(|dir| fs::read_dir(desk.path(dir)).unwrap().count()),
        [1, 1]
    );
    assert!(!desk.path("nowhere").exists());
}

#[tokio::test]
async fn reindex_mends_a_damaged_index() {
    let desk = Desk::new();
    desk.write("site/index.html", "<p>Home");
    desk.ok(&["crawl", "site"]).await;
    fs::remove_dir_all(desk.path("site")).unwrap();
    desk.write("cutline-store/index/meta.json", "{");
    desk.run(&["search", "home"]).await.fails(3, "cutline reindex");
    fs::remove_dir_all(desk.path("cutline-store/index")).unwrap();
    desk.run(&["search", "home"]).await.fails(3, "cutline reindex");
    desk.ok(&["reindex"]).await;
    assert_eq!(desk.hits("home").await, ["http://site.localhost/"]);
}
