"""The peak memory of `cutline fetch` on bodies that have no reasonable end."""

import contextlib
import itertools
import tempfile
import threading
import zlib
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from measure import measure
from report import print_table

CASES = {"/small": "A small page", "/endless": "An endless body", "/zeros": "1 GB of gzipped zeros"}


def gzipped_zeros() -> bytes:
    packer, megabyte = zlib.compressobj(wbits=31), bytes(1_000_000)
    return b"".join(packer.compress(megabyte) for _ in range(1000)) + packer.flush()


class Handler(BaseHTTPRequestHandler):
    zeros = b""

    def do_GET(self) -> None:
        bodies: dict[str, Iterable[bytes]] = {
            "/small": [b"<p>Hello"],
            "/endless": itertools.repeat(b"<p>More</p>\n" * 5000),
            "/zeros": [self.zeros],
        }
        self.send_response(200 if self.path in bodies else 404)
        self.send_header("Content-Type", "text/html")
        if self.path == "/zeros":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.writelines(bodies.get(self.path, []))

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the requests out of the report."""


def print_memory(cutline: Path, runs: int) -> None:
    Handler.zeros = gzipped_zeros()
    rows = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for path, title in CASES.items():
            url = f"http://127.0.0.1:{server.server_port}{path}"
            with tempfile.TemporaryDirectory() as folder:
                costs = [measure([cutline, "fetch", url], Path(folder)) for _ in range(runs)]
                kept = Path(folder, "stdout").stat().st_size
            rows.append([title, f"{kept:,}", f"{max(cost.peak_megabytes for cost in costs):.1f}"])
        server.shutdown()
    print_table(["cutline fetch", "Body bytes kept", "Highest peak, MB"], rows)
