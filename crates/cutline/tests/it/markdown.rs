//! Markdown from `fetch` and `export`.

use cutline_testkit::{Origin, Reply, pdf};

use crate::harness::Desk;

async fn site() -> Origin {
    let home = "<nav><a href=menu.pdf>Menu</a> <a href=app>App</a></nav>\
        <main><h1>Tea</h1><p><a href=notes.txt>Notes</a></main>";
    let app = "<main></main><script>document.querySelector('main').innerHTML = \
        '<h2>Made by script</h2>'</script>";
    Origin::site([
        ("/", Reply::html(home)),
        ("/app", Reply::html(app)),
        ("/notes.txt", Reply::text("- hot\n\n- green\n")),
        ("/menu.pdf", Reply::new("application/pdf", pdf("Menu", &["Sencha"]))),
        ("/greek", Reply::new("text/html; charset=iso-8859-7", b"<b>\xe1</b>")),
        ("/long", Reply::html(format!("<p>Kept<!--{}--><p>Lost", " ".repeat(2000)))),
        ("/logo", Reply::new("image/gif", b"GIF89a")),
    ])
    .await
}

#[tokio::test]
async fn fetch_converts_the_bytes_that_were_kept() {
    let (desk, site) = (Desk::new(), site().await);
    let fetch = async |path| {
        desk.run(&["fetch", site.url(path).as_str(), "--format=markdown", "--limit=1500"]).await
    };
    assert_eq!(fetch("/").await.stdout, format!("# Tea\n\n[Notes]({})\n", site.url("/notes.txt")));
    assert_eq!(fetch("/greek").await.stdout, "**α**\n");
    assert_eq!(fetch("/menu.pdf").await.stdout, "Sencha\n");
    let cut = fetch("/long").await;
    assert_eq!((&*cut.stdout, cut.stderr.contains("cut at the limit")), ("Kept\n", true));
    fetch("/logo").await.fails(3, "is image/gif");
}

#[tokio::test]
async fn export_converts_the_dom_or_else_the_bytes() {
    let (desk, site) = (Desk::new(), site().await);
    desk.ok(&["crawl", site.url("/").as_str()]).await;
    let rows = desk.json(&["export", "pages", "--markdown"]).await;
    let markdown = |path| {
        let row = rows.as_array().unwrap().iter().find(|row| row["url"] == site.url(path).as_str());
        row.unwrap()["markdown"].as_str().unwrap()
    };
    assert_eq!(markdown("/"), format!("# Tea\n\n[Notes]({})", site.url("/notes.txt")));
    assert_eq!(markdown("/app"), "## Made by script");
    assert_eq!(markdown("/notes.txt"), "- hot\n\n- green\n");
    assert_eq!(markdown("/menu.pdf"), "Sencha");
    desk.run(&["export", "links", "--markdown"]).await.fails(2, "export pages");
}
