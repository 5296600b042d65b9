"""Load from wrk."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from servers import FRONT
from workloads import PORT


@dataclass(frozen=True)
class Load:
    seconds: float
    served: float
    refused: float
    """Answers of 429 with Retry-After."""
    unserved: float
    """Those, other error statuses, and broken connections."""
    median_ms: float
    slow_ms: float
    """The 99th percentile."""

    @property
    def rate(self) -> float:
        return self.served / self.seconds


def load(
    fetch: dict[str, object] | None, connections: int, seconds: int, *, refusals: bool = False
) -> Load:
    """Asks for the origin's page: by `/v1/fetch` with the fields in `fetch`, or else by GET."""
    url, body = f"{FRONT}/", ""
    if fetch is not None:
        url, body = f"{FRONT}/v1/fetch", json.dumps({"url": f"http://127.0.0.1:{PORT}/", **fetch})
    script = Path(__file__).with_suffix(".lua")
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout=60", f"-s{script}", url]
    command += ["--", body, "refusals" if refusals else ""]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return Load(*map(float, output.splitlines()[-1].split()))
