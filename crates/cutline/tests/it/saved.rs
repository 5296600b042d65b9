//! Input files as Notepad and PowerShell save them.

use cutline_testkit::{Origin, Protocols, Reply};

use crate::harness::Desk;

fn utf16(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[tokio::test]
async fn a_utf16_robots_txt_is_read_with_a_warning() {
    let desk = Desk::new();
    desk.write("robots.txt", utf16("User-agent: *\nDisallow: /a\n"));
    let run = desk.ok(&["robots", "robots.txt", "/a"]).await;
    assert!(
        run.stdout.starts_with("blocked") && run.stderr.contains("save it as UTF-8"),
        "{run:?}"
    );
}

#[tokio::test]
async fn settings_and_ranges_may_be_utf16() {
    let desk = Desk::new();
    let line =
        r#"66.249.66.1 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "Googlebot""#;
    desk.write("access.log", utf16(line));
    desk.write("cutline.toml", utf16("[clients.googlebot-desktop]\nlimit = 4000\n"));
    desk.write("ranges.json", utf16(r#"{"prefixes": [{"ipv4Prefix": "66.249.66.0/27"}]}"#));
    let report = desk.json(&["logs", "access.log", "--google-ranges", "ranges.json"]).await;
    assert_eq!(report["crawlers"][0]["identity"], "verified");
    assert_eq!(report["crawlers"][0]["limit"], 4000);
}

#[tokio::test]
async fn a_certificate_may_be_utf16() {
    let origin = Origin::builder().tls(Protocols::Http1).site([("/", Reply::text("tea"))]).await;
    let desk = Desk::new();
    desk.write("ca.pem", utf16(origin.ca_pem()));
    let run = desk.ok(&["fetch", origin.url("/").as_str(), "--ca-cert", "ca.pem"]).await;
    assert_eq!(run.stdout, "tea");
}
