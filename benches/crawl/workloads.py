"""The sites that are crawled."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from generate import generated_site

PORT = 8080
WORKLOADS = ("python", "postgresql", "generated", "tls")


@dataclass(frozen=True)
class Certificates:
    authority: Path
    server: Path
    key: Path


@dataclass(frozen=True)
class Workload:
    title: str
    root: Path
    tls: Certificates | None = None
    locations: str = ""
    """nginx directives that generate pages."""

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://localhost:{PORT}/"


def prepare(name: str, work: Path, pages: int) -> Workload:
    match name:
        case "python":
            return manual("python3.*")
        case "postgresql":
            return manual("postgresql-doc-*")
        case "generated":
            return Workload("Generated site", generated_site(work, pages, gzipped=False))
        case _:
            root = generated_site(work, pages, gzipped=True)
            return Workload("Generated site over TLS, HTTP/2 and gzip", root, certificates(work))


def manual(pattern: str) -> Workload:
    root = max(Path("/usr/share/doc").glob(f"{pattern}/html")).resolve()
    return Workload(f"The manual in {root}", root)


def certificates(work: Path) -> Certificates:
    made = Certificates(work / "ca.pem", work / "server.pem", work / "server.key")
    authority_key = work / "ca.key"

    def issue(certificate: Path, key: Path, name: str, *options: str | Path) -> None:
        new = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        files: list[str | Path] = ["-out", certificate, "-keyout", key]
        command = [*new.split(), *files, "-subj", f"/CN={name}", *options]
        subprocess.run(command, check=True, capture_output=True)

    issue(made.authority, authority_key, "Benchmark authority")
    issue(
        made.server,
        made.key,
        "localhost",
        *("-CA", made.authority, "-CAkey", authority_key),
        *("-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"),
    )
    return made
