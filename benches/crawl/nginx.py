"""The server, whose log is the only judge of what a crawler fetched."""

import signal
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workloads import PORT, Workload

CONFIG = """
daemon off;
user root;
worker_processes auto;
pid nginx.pid;
error_log error.log;
events {{ worker_connections 1024; }}
http {{
    include /etc/nginx/mime.types;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    log_format bench '$status $server_protocol $sent_http_content_type $uri';
    access_log access.log bench buffer=64k;
    log_not_found off;
    sendfile on;
    tcp_nopush on;
    keepalive_requests 1000000;
    server {{ root "{root}"; {listen} {locations} }}
}}
"""

PLAIN = "listen 127.0.0.1:{port}; listen [::1]:{port};"
TLS = """
listen 127.0.0.1:{port} ssl http2; listen [::1]:{port} ssl http2;
ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate "{tls.server}"; ssl_certificate_key "{tls.key}";
gzip_static always; gunzip on;
"""


@dataclass(frozen=True)
class Served:
    pages: int
    """Distinct HTML pages that were answered with 200."""
    requests: int
    protocol: str


@contextmanager
def serving(workload: Workload, folder: Path) -> Iterator[None]:
    """Runs nginx in `folder`. Its log is complete once the block ends."""
    listen = (TLS if workload.tls else PLAIN).format(port=PORT, tls=workload.tls)
    settings = CONFIG.format(root=workload.root, listen=listen, locations=workload.locations)
    with running(settings, PORT, folder):
        yield


@contextmanager
def running(settings: str, port: int, folder: Path) -> Iterator[None]:
    """Runs nginx in `folder` with `settings`, which make it listen on `port`."""
    config, errors = folder / "nginx.conf", folder / "error.log"
    config.write_text(settings)
    with subprocess.Popen(["nginx", "-p", folder, "-c", config, "-e", errors]) as server:
        try:
            while not listening(port):
                if server.poll() is not None:
                    raise SystemExit(f"nginx did not start\n{errors.read_text()}")
                time.sleep(0.01)
            yield
        finally:
            server.send_signal(signal.SIGQUIT)


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def served(folder: Path) -> Served:
    lines = [line.split(" ", 3) for line in (folder / "access.log").read_text().splitlines()]
    pages = {path for status, _, kind, path in lines if (status, kind) == ("200", "text/html")}
    protocols = Counter(protocol for _, protocol, _, _ in lines)
    return Served(len(pages), len(lines), max(protocols, key=protocols.__getitem__, default=""))
