//! A folder's store, moved into a cluster and read there.

use std::{fs, process::Stdio, time::Duration};

use cutline_testkit::{Postgres, S3};
use tokio::time::{sleep, timeout};

use crate::{
    harness::{Desk, EXAMPLE_SITE, Run},
    stores::{assert_whole, fixture, fixtures},
};

/// Makes the database at `url` the desk's store.
fn settle_on(desk: &Desk, url: &str) {
    desk.write("cutline.toml", format!("store = {url:?}"));
}

#[tokio::test]
async fn a_store_of_each_format_moves_whole() {
    let postgres = Postgres::start();
    for fixture in fixtures() {
        let desk = Desk::new();
        desk.copy(&fixture.join("store"), "cutline-store");
        settle_on(&desk, &postgres.new_database());
        let moved = desk.json(&["migrate", "--archive", "shared"]).await;
        assert_eq!(moved["urls"], desk.export("pages").await.len());
        assert_eq!(desk.json(&["migrate"]).await, moved);
        assert_whole(&desk, &fixture).await;
        desk.ok(&["reindex"]).await;
        assert_eq!(desk.hits("lapsang").await.len(), 1);

        fs::remove_file(desk.path("cutline.toml")).unwrap();
        assert_whole(&desk, &fixture).await;
    }
}

#[tokio::test]
async fn every_reading_command_says_of_a_cluster_what_it_says_of_the_folder() {
    let (desk, postgres, s3) = (Desk::new(), Postgres::start(), S3::start_guarded());
    desk.ok(&["crawl", EXAMPLE_SITE, "--audit", "--client", "cutline,googlebot"]).await;
    let on_cluster = async |args: &[&str]| {
        let mut command = desk.command(args);
        let run = Run::of(command.env("CUTLINE_STORE", postgres.url()).envs(s3.settings())).await;
        assert_eq!(run.status, Some(0), "{args:?}: {}", run.stderr);
        run
    };
    on_cluster(&["migrate", "--archive", &s3.url()]).await;
    for args in [
        &["export", "pages", "--markdown"][..],
        &["export", "pages", "--format", "csv", "--client", "googlebot"],
        &["export", "links"],
        &["export", "findings"],
        &["export", "changes", "--after", "3"],
        &["export", "warc"],
        &["search", "oolong"],
        &["search", "tea", "--client", "googlebot"],
        &["report", "--output", "-"],
    ] {
        let (ours, theirs) = (desk.ok(args).await, on_cluster(args).await);
        assert!(ours.bytes.len() > 99 && ours.bytes == theirs.bytes, "{args:?}: {}", theirs.stdout);
    }
}

#[tokio::test]
async fn a_move_that_is_killed_leaves_nothing_and_can_be_repeated() {
    let (desk, postgres, fixture) = (Desk::new(), Postgres::start(), fixture("format-1"));
    let (url, migrate) = (postgres.url(), ["migrate", "--archive", "shared"]);
    desk.copy(&fixture.join("store"), "cutline-store");
    settle_on(&desk, &url);
    desk.run(&["migrate"]).await.fails(2, "--archive");

    // The last table to be filled holds the move up, for as long as `gate` has a row.
    postgres.psql(
        &url,
        "CREATE TABLE public.gate AS SELECT 1;
         CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            WHILE EXISTS (TABLE public.gate) LOOP PERFORM pg_sleep(0.1); END LOOP;
            RETURN NULL;
         END $$;
         CREATE TRIGGER hold AFTER INSERT ON cutline.changes EXECUTE FUNCTION hold()",
    );
    let mut moving = desk.command(&migrate).stderr(Stdio::null()).spawn().unwrap();
    let held = async {
        let ask = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        while postgres.psql(&url, ask) == "0" {
            sleep(Duration::from_millis(50)).await;
        }
    };
    timeout(Duration::from_secs(120), held).await.unwrap();
    moving.kill().await.unwrap();
    postgres.psql(&url, "DELETE FROM public.gate");
    assert!(desk.export("pages").await.is_empty());

    desk.ok(&migrate).await;
    assert_whole(&desk, &fixture).await;
}

#[tokio::test]
async fn wrong_places_are_named_without_their_passwords() {
    let (desk, postgres) = (Desk::new(), Postgres::start());
    let url = postgres.url();
    let (denied, misspelt) = (url.replace("pg-", "x-"), url.replacen("postgres", "postgre", 1));
    let libpq = "host=/nowhere password=s3cret";
    for (args, status, words) in [
        (&["search", "tea", "--store", &url][..], 3, "there is no store in PostgreSQL"),
        (&["search", "tea", "--store", &denied], 3, "password authentication failed"),
        (&["search", "tea", "--store", &format!("{url}?sslmode=on")], 2, "sslmode is one of"),
        (&["report", "--store", &misspelt], 2, "--store takes a folder, or postgres://"),
        (&["export", "pages", "--store", libpq], 2, "--store takes a folder"),
        (&["migrate"], 2, "name the cluster's database"),
        (&["migrate", &url], 2, "name the folder to copy"),
        (&["migrate", "--store", &url], 3, "run `cutline crawl` first"),
    ] {
        let run = desk.run(args).await;
        run.fails(status, words);
        assert!(!run.stderr.contains("s3cret"), "{}", run.stderr);
    }
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 0);
}
