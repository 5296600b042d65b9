//! Logs that nginx itself wrote.

use std::{
    fs,
    io::{Read, Write},
    os::unix::net::UnixStream,
    process::{Child, Command},
    thread::sleep,
    time::Duration,
};

use crate::*;

const CONFIG: &str = r#"
daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    log_format timed '$host:443 $http_x_real_ip - $remote_user [$time_iso8601] "$request" $status '
        '$body_bytes_sent "$http_referer" "$http_user_agent" "$http_x_forwarded_for" '
        'rt=$request_time urt="$upstream_response_time"';
    log_format json escape=json '{"time":"$msec","remote_addr":"$remote_addr","request":"$request",'
        '"status":$status,"body_bytes_sent":$body_bytes_sent,"request_time":$request_time,'
        '"http_user_agent":"$http_user_agent"}';
    access_log combined.log combined;
    access_log timed.log timed;
    access_log json.log json;
    access_log packed.log.gz combined gzip buffer=64k flush=1ms;
    server { listen unix:SOCKET; root .; location /busy { return 503; } }
}"#;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn eventually<T>(attempt: impl Fn() -> Option<T>) -> T {
    let mut attempts = (0..6000).map(|_| attempt().ok_or_else(|| sleep(Duration::from_millis(10))));
    attempts.find_map(Result::ok).expect("nginx did not get there in a minute")
}

#[test]
fn each_of_its_formats_tells_the_same_story() {
    let dir = tempfile::tempdir().unwrap();
    let (path, socket) = (|name: &str| dir.path().join(name), dir.path().join("socket"));
    fs::write(path("nginx.conf"), CONFIG.replace("SOCKET", socket.to_str().unwrap())).unwrap();
    fs::write(path("big.html"), vec![b'a'; 3_000_000]).unwrap();
    let start = |program| {
        Command::new(program)
            .args(["-e", "error.log", "-c", "nginx.conf", "-p"])
            .arg(dir.path())
            .spawn()
    };
    let started = ["nginx", "/usr/sbin/nginx"].into_iter().find_map(|program| start(program).ok());
    let _server = Server(started.expect("this test needs nginx"));

    let get = |path: &str, agent: &str| {
        format!(
            "GET {path} HTTP/1.0\r\nHost: shop\r\nX-Real-IP: ::1\r\nUser-Agent: {agent}\r\n\r\n"
        )
    };
    for request in [
        get("/big.html", GOOGLEBOT),
        get("/busy", GOOGLEBOT),
        get("/\"]%20\\é", &format!("\" 200 1 \\ é {GOOGLEBOT}")),
        "\x16\x03\x01 not HTTP\r\n\r\n".to_owned(),
    ] {
        let mut stream = eventually(|| UnixStream::connect(&socket).ok());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }

    for name in ["combined.log", "timed.log", "json.log", "packed.log.gz"] {
        let report = eventually(|| {
            let report = read(fs::read(path(name)).unwrap());
            (report.requests == 4 || !report.unreadable.is_empty()).then_some(report)
        });
        assert_eq!((&*report.unreadable, &*report.caveats), (&[][..], &[][..]), "{name}");
        let [googlebot, other] = &*report.crawlers else { panic!("{report:#?}") };
        assert_eq!(googlebot.statuses, [(200, 1), (404, 1), (503, 1)].into(), "{name}");
        assert_eq!(googlebot.large[0].bytes, 3_000_000, "{name}");
        assert_eq!(googlebot.median_ms.is_some(), matches!(name, "timed.log" | "json.log"));
        assert_eq!(other.statuses, [(400, 1)].into(), "{name}");
    }
}
