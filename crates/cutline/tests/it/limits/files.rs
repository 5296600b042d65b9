//! Files and settings that the user gives.

use std::fs::File;

use super::*;

/// Whether `command` takes a file of `bytes`. One that may fit is `unit` for each number in turn,
/// between `ends`; a larger one is sparse.
async fn takes(
    desk: &Desk,
    command: &[&str],
    ends: [&str; 2],
    unit: fn(usize) -> String,
    bytes: usize,
    limit: usize,
) -> bool {
    let (mut text, room) = (ends[0].to_owned(), bytes.min(limit) - ends[1].len());
    for unit in (0..).map(unit) {
        if text.len() + unit.len() > room {
            break;
        }
        text += &unit;
    }
    text += &"\n".repeat(room - text.len());
    desk.write("given", text + ends[1]);
    File::options().write(true).open(desk.path("given")).unwrap().set_len(bytes as u64).unwrap();
    let run = desk.run(command).await;
    if run.status != Some(0) {
        run.fails(2, &format!("larger than {} MiB", limit / MIB));
    }
    run.status == Some(0)
}

#[tokio::test]
async fn settings_file() {
    let (desk, command) = (Desk::capped(MEMORY), ["clients", "--config", "given"]);
    let client = |n| format!("[clients.c{n}]\ndescription = '{}'\n", "a".repeat(200));
    holds("settings", 4 * MIB, async |bytes| {
        takes(&desk, &command, ["", ""], client, bytes, 4 * MIB).await
    })
    .await;
}

#[tokio::test]
#[ignore = "slow"]
async fn baseline() {
    let desk = Desk::capped(2048 * MIB);
    desk.write("site/index.html", "<title>Tea</title>");
    let command = ["check", "./site", "--baseline", "given"];
    let finding = |n| {
        format!(
            r#"{{"code":"cut-page","client":"cutline","url":"/products/{n}","severity":"error"}},"#
        )
    };
    let ends = [r#"{"findings":["#, r#"{"code":"","client":"","severity":"note"}]}"#];
    holds("baseline", 256 * MIB, async |bytes| {
        takes(&desk, &command, ends, finding, bytes, 256 * MIB).await
    })
    .await;
}

#[tokio::test]
#[ignore = "slow"]
async fn list_of_urls() {
    let desk = Desk::capped(4096 * MIB);
    desk.write("site/index.html", "<title>Tea</title>");
    let map = "http://site.localhost=./site";
    let command = ["crawl", "@given", "--map", map, "--max-pages", "1", "--links-only"];
    let url = |n| format!("http://site.localhost/?shelf=green-teas-from-japan&product={n}\n");
    holds("list", 256 * MIB, async |bytes| {
        takes(&desk, &command, ["", ""], url, bytes, 256 * MIB).await
    })
    .await;
}

#[tokio::test]
async fn log_lines() {
    let desk = Desk::capped(MEMORY);
    let fields = r#"{"time":"2026-03-01T00:00:00Z","status":200,"uri":"/"}"#;
    let is_read = async |line: String| {
        desk.write("access.log", format!("{line}\n{fields}\n"));
        desk.json(&["logs", "access.log"]).await["requests"] == 2
    };
    holds("line", 64 * KIB, async |bytes| {
        is_read(fields.to_owned() + &" ".repeat(bytes - fields.len() - 1)).await
    })
    .await;
    holds("depth", 3, async |depth| {
        is_read(r#"{"a":"#.repeat(depth - 1) + fields + &"}".repeat(depth - 1)).await
    })
    .await;
}

#[tokio::test]
async fn what_a_log_comes_to() {
    let desk = Desk::capped(MEMORY);
    // Each line is a minute on, and for another page that is too large.
    let report = async |lines: usize| {
        let line = |n: usize| {
            let time = jiff::Timestamp::from_second(1_772_323_200 + 60 * n as i64).unwrap();
            let time = time.strftime("%d/%b/%Y:%T +0000");
            format!(
                "66.249.66.1 - - [{time}] \"GET /{n} HTTP/1.1\" 200 9999999 \"-\" \"Googlebot\"\n"
            )
        };
        desk.write("access.log", (0..lines).map(line).collect::<String>());
        desk.json(&["logs", "access.log"]).await
    };
    holds("large URLs", 50, async |count| {
        report(count).await["crawlers"][0]["large"].as_array().unwrap().len() == count
    })
    .await;
    holds("periods", 2400, async |count| report(count).await["period_seconds"] == 60).await;
}

#[tokio::test]
async fn values_of_settings() {
    let desk = Desk::capped(MEMORY);
    desk.write("page.html", "Tea");
    for (setting, limit) in [
        ("max_connections = #", 10_000),
        ("renders = #", 255),
        ("timeout = '#h'", 24),
        ("cache_age = '#d'", 366),
        ("limit = '#GiB'", 1024),
        ("clients.a.share = #", 1000),
        ("clients.a.max_redirects = #", 255),
        ("clients.a.viewport = { width = #, height = 100, mobile = false }", 16_384),
    ] {
        holds(setting, limit, async |value| {
            desk.write("cutline.toml", setting.replace('#', &value.to_string()));
            let run = desk.run(&["inspect", "page.html"]).await;
            assert!(matches!(run.status, Some(0 | 2)), "{run:?}");
            run.status == Some(0)
        })
        .await;
    }
}
