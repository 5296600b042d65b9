"""The two servers that stand between wrk and the origin."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nginx
from workloads import PORT

FRONT_PORT = PORT + 1
FRONT = f"http://127.0.0.1:{FRONT_PORT}"

# It keeps its connections to the origin, holds a whole page in memory, and logs nothing.
PROXY = f"""
daemon off;
user root;
worker_processes auto;
pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    access_log off;
    keepalive_requests 1000000;
    upstream origin {{ server 127.0.0.1:{PORT}; keepalive 64; keepalive_requests 1000000; }}
    server {{
        listen 127.0.0.1:{FRONT_PORT};
        location / {{
            proxy_pass http://origin;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_buffer_size 64k;
            proxy_buffers 4 64k;
        }}
    }}
}}
"""


@contextmanager
def proxy(work: Path) -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory(dir=work) as folder,
        nginx.running(PROXY, FRONT_PORT, Path(folder)),
    ):
        yield


@contextmanager
def service(cutline: Path, work: Path, *flags: str) -> Iterator[int]:
    """Runs `cutline serve` on a new store, and gives its process id."""
    listen = ["--listen", f"127.0.0.1:{FRONT_PORT}", "--allow-net", "127.0.0.0/8"]
    with (
        tempfile.TemporaryDirectory(dir=work) as folder,
        Path(folder, "log").open("wb") as log,
        subprocess.Popen(
            [cutline, "serve", *listen, *flags],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": folder},
            stdout=subprocess.PIPE,
            stderr=log,
        ) as server,
    ):
        try:
            if not (server.stdout and server.stdout.readline().startswith(b"Listening")):
                raise SystemExit(f"cutline serve did not start\n{Path(log.name).read_text()}")
            yield server.pid
        finally:
            server.terminate()


def resident_megabytes(process: int) -> float:
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6
