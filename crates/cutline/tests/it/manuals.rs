//! Real sites: Debian's manuals, served by nginx. They link to other hosts, so `scripts/test --slow`
//! runs these where only loopback exists.

use std::{collections::BTreeSet, fs, net::TcpListener, path::PathBuf, time::Duration};

use serde_json::Value;
use tokio::{net::TcpStream, process::Child};

use crate::{
    cluster::{Rig, assert_same},
    harness::{Desk, Run},
};

struct Manual {
    desk: Desk,
    origin: String,
    _nginx: Child,
}

impl Manual {
    /// Serves the first `/usr/share/doc/PREFIX*/html`.
    async fn serve(prefix: &str) -> Self {
        let docs = fs::read_dir("/usr/share/doc").unwrap().flatten();
        let mut roots = docs
            .filter(|doc| doc.file_name().to_string_lossy().starts_with(prefix))
            .map(|doc| doc.path().join("html"));
        let root: PathBuf =
            roots.find(|root| root.exists()).expect("scripts/test --slow installs the manuals");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let desk = Desk::new();
        let temp = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path .;"))
            .concat();
        desk.write(
            "nginx.conf",
            format!(
                "daemon off; master_process off; user root; pid nginx.pid; error_log stderr; events {{}}
                 http {{ include /etc/nginx/mime.types; {temp} log_format brief '$status $request_uri';
                         access_log access.log brief; server {{ listen {address}; root {}; }} }}",
                root.display()
            ),
        );
        let nginx = desk
            .program("nginx")
            .arg("-p")
            .arg(desk.path(""))
            .args(["-c", "nginx.conf"])
            .spawn()
            .unwrap();
        let listening = async {
            while TcpStream::connect(address).await.is_err() {
                tokio::task::yield_now().await;
            }
        };
        tokio::time::timeout(Duration::from_secs(30), listening).await.unwrap();
        Self { desk, origin: format!("http://{address}"), _nginx: nginx }
    }

    /// The status and path of each request since the last call.
    fn take_log(&self) -> Vec<(String, String)> {
        let log = fs::read_to_string(self.desk.path("access.log")).unwrap();
        self.desk.write("access.log", "");
        log.lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(status, path)| (status.into(), path.into()))
            .collect()
    }

    /// Crawls it, checks that the pages are those that wget reaches by links, and gives them.
    async fn crawl_whole(&self) -> Vec<Value> {
        let start = format!("{}/index.html", self.origin);
        Run::of(self.desk.program("wget").args([
            "-qr",
            "-l",
            "inf",
            "--follow-tags=a",
            "--delete-after",
            &start,
        ]))
        .await;
        let is_page = |path: &String| path.ends_with(".html");
        let by_wget: BTreeSet<_> = self
            .take_log()
            .into_iter()
            .filter(|(status, _)| status == "200")
            .map(|(_, path)| path)
            .filter(is_page)
            .collect();

        println!("{}", self.desk.ok(&["crawl", &start]).await.stdout);
        let mut pages = self.desk.export("pages").await;
        pages.retain(|page| page["fetch"]["status"] == 200);
        let paths =
            pages.iter().map(|page| page["url"].as_str().unwrap().replace(&self.origin, ""));
        assert_eq!(paths.filter(is_page).collect::<BTreeSet<_>>(), by_wget);
        println!("{} pages, as wget finds", by_wget.len());
        assert!(by_wget.len() > 500);
        pages
    }

    async fn assert_in_top_three(&self, query: &str, path: &str) {
        let top = &self.desk.hits(query).await[..3];
        println!("{query}: {top:?}");
        assert!(top.contains(&format!("{}{path}", self.origin)));
    }
}

#[tokio::test]
#[ignore = "slow"]
async fn python() {
    let manual = Manual::serve("python3.").await;
    let pages = manual.crawl_whole().await;
    let cut: Vec<_> = pages
        .iter()
        .filter(|page| page["fetch"]["truncated"] == "length")
        .map(|page| &page["url"])
        .collect();
    assert!(cut.contains(&&Value::from(format!("{}/contents.html", manual.origin))), "{cut:?}");
    for page in pages.iter().filter(|page| page["fetch"]["content_type"] == "text/html") {
        assert!(page["rendered"].is_object(), "{} {}", page["url"], page["render"]);
    }
    manual.assert_in_top_three("asyncio", "/library/asyncio.html").await;
}

#[tokio::test]
#[ignore = "slow"]
async fn postgresql() {
    let manual = Manual::serve("postgresql-doc-").await;
    let pages = manual.crawl_whole().await;
    manual.assert_in_top_three("VACUUM", "/sql-vacuum.html").await;

    manual.take_log();
    let summary =
        manual.desk.json(&["crawl", &format!("{}/index.html", manual.origin), "--refresh"]).await;
    assert_eq!([&summary["run"]["unchanged"], &summary["run"]["rendered"]], [pages.len(), 0]);
    let (unchanged, others): (Vec<_>, Vec<_>) =
        manual.take_log().into_iter().partition(|(status, _)| status == "304");
    println!("refresh: {} times 304, and {others:?}", unchanged.len());
    assert!(unchanged.len() == pages.len() && others.iter().all(|(status, _)| status == "404"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow"]
async fn postgresql_on_three_workers() {
    let (manual, rig) = (Manual::serve("postgresql-doc-").await, Rig::full());
    let _workers = [(); 3].map(|()| rig.worker(&[]));
    let start = format!("{}/index.html", manual.origin);
    // Uncut, this manual has no findings to compare.
    let args = [&start, "--limit", "64KiB", "--audit"];
    println!("{}", rig.crawl(&args).await);
    manual.desk.ok(&[&["crawl"], &args[..]].concat()).await;
    assert_same(&rig.desk, &manual.desk, &["VACUUM", "logical replication", "jsonb"]).await;
}
