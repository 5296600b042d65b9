//! Flags, variables and `cutline.toml`, right and wrong.

use crate::harness::{Desk, Run};

#[tokio::test]
async fn flags_beat_variables_which_beat_the_file() {
    let desk = Desk::new();
    desk.write("page.html", "<p>Hello");
    desk.write(
        "cutline.toml",
        "\u{feff}client = 'shop'\r\nlimit = '3KB'\r\n[clients.shop]\r\nextends = 'googlebot'\r\n",
    );
    let limit = async |variable: Option<&str>, flags: &[&str]| {
        let mut command =
            desk.command(&[&["fetch", "page.html", "--format", "json"], flags].concat());
        let record =
            Run::of(command.envs(variable.map(|limit| ("CUTLINE_LIMIT", limit)))).await.json();
        assert_eq!(record["client"], "shop");
        record["fetch"]["limit"].clone()
    };
    assert_eq!(limit(None, &[]).await, 3000);
    assert_eq!(limit(Some("2KB"), &[]).await, 2000);
    assert_eq!(limit(Some("2KB"), &["--limit", "1KB"]).await, 1000);

    desk.write("other.toml", "[clients.other]\nlimit = 500");
    for args in [
        ["clients", "other", "--config", "other.toml"],
        ["--config", "other.toml", "clients", "other"],
    ] {
        assert_eq!(desk.json(&args).await[0]["limit"], 500);
    }
}

#[tokio::test]
async fn a_slip_on_the_command_line_gets_its_fix() {
    let desk = Desk::new();
    desk.write("site/index.html", "");
    for (args, fix) in [
        (&["crawl", "htps://site.localhost"][..], "did you mean https://site.localhost?"),
        (&["crawl", "./dist"], "No such file"),
        (&["crawl", "site", "--limit", "2M"], "2MiB"),
        (&["crawl", "site", "--client", "googelbot"], "did you mean \"googlebot\"?"),
        (&["crawl", "site", "--render", "allways"], "always"),
        (&["crawl", "site", "--max-rate", "0"], "above 0"),
        (&["crawl", "site", "--exclude", r"\.pdf$"], "*.pdf$"),
        (&["crawl", "site", "--map", "site"], "FROM=TO"),
        (&["crawl", "site", "--ca-cert", "missing.pem"], "missing.pem"),
        (&["crawl", "site", "--browser", "./missing"], "missing"),
        (&["clients", "--config", "missing.toml"], "cannot read missing.toml"),
    ] {
        desk.run(args).await.fails(2, fix);
    }
    assert!(!desk.path("cutline-store").exists());
}

#[tokio::test]
async fn a_slip_in_the_file_gets_its_place_and_its_fix() {
    let desk = Desk::new();
    for (file, fix) in [
        ("max_rat = 2", "did you mean max_rate?"),
        ("limit = '2M'", "limit: \"2M\" is not a size"),
        ("render = 'yes'", "none of auto, always, never"),
        (
            "[clients.a]\nuseragent = 'x'",
            "line 2: `useragent` is unknown; did you mean `user_agent`?",
        ),
        ("[clients.a]\n\nlimit = '1,5MB'", "line 3"),
        ("[client.a]\nlimit = 1", "[clients.NAME]"),
        ("client = “shop”", "holds a curly quote"),
        ("\nlimit\u{a0}= 5000", "holds a no-break space"),
        (r#"store = "C:\Users\me""#, "goes in 'single quotes'"),
        (r#"store = "C:\data""#, "goes in 'single quotes'"),
        ("user = 'me:secret'", "must name its origin"),
        ("\nuser = 'me:secret", "line 2"),
    ] {
        desk.write("cutline.toml", file);
        let run = desk.run(&["clients"]).await;
        run.fails(2, fix);
        assert!(!run.stderr.contains("secret"), "{}", run.stderr);
    }
}
