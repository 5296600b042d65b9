"""PostgreSQL and three NATS servers for one run, and what they count."""

import json
import os
import signal
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crawlers import Command

DATABASE = "postgres://cutline@127.0.0.1:5432/postgres"
NODES = range(3)
NATS = ",".join(f"nats://127.0.0.1:{4222 + node}" for node in NODES)


@dataclass(frozen=True)
class Services:
    postgres: int
    nats: list[int]
    archive: Path

    @property
    def flags(self) -> list[str]:
        return [f"--store={DATABASE}", f"--nats={NATS}", f"--archive={self.archive}"]

    def counts(self) -> dict[str, float]:
        """Everything that the services have counted since they started."""
        servers = [monitor(node, "varz") for node in NODES]
        links = [monitor(node, "connz?state=all&limit=10000") for node in NODES]
        clients = [client for link in links for client in link["connections"]]
        objects = [file for file in self.archive.rglob("*") if file.is_file()]
        statements = "SELECT sum(calls) FROM pg_stat_statements"
        # Every server has a copy of each stream.
        accounts = monitor(0, "jsz?streams=true").get("account_details", [])
        streams = [stream for account in accounts for stream in account.get("stream_detail", [])]

        def written(prefix: str) -> float:
            return float(
                sum(s["state"]["last_seq"] for s in streams if s["name"].startswith(prefix))
            )

        return {
            "Work queue messages": written("cutline-"),
            "Pace writes": written("KV_"),
            "NATS messages from nodes": sum(client["in_msgs"] for client in clients),
            "NATS bytes from nodes": sum(client["in_bytes"] for client in clients),
            "NATS messages, replication included": sum(server["in_msgs"] for server in servers),
            "PostgreSQL statements": ask(statements),
            "Commits through the change feed": ask(f"{statements} WHERE query ~ '^\\s*WITH taken'"),
            "PostgreSQL WAL bytes": ask("SELECT pg_current_wal_lsn() - '0/0'"),
            "PostgreSQL bytes on disk": ask("SELECT pg_database_size('postgres')"),
            "Archive objects": len(objects),
            "Archive bytes": sum(file.stat().st_size for file in objects),
            "PostgreSQL CPU ms": cpu_milliseconds(self.postgres),
            "NATS CPU ms, all three": sum(map(cpu_milliseconds, self.nats)),
        }


def ask(query: str) -> float:
    return float(subprocess.check_output(["psql", "-XAtq", DATABASE, "-c", query]).strip() or 0)


def monitor(node: int, path: str) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return json.load(direct.open(f"http://127.0.0.1:{8222 + node}/{path}"))


def cpu_milliseconds(process: int) -> float:
    """The time of a process and of its children, living or not."""
    try:
        times = Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()[11:15]
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except FileNotFoundError:
        return 0
    own = sum(map(int, times)) * 1000 / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_milliseconds(int(child)) for child in children)


def wait_for(answer: Callable[[], object]) -> None:
    for _ in range(600):
        try:
            answer()
        except (OSError, subprocess.CalledProcessError):
            time.sleep(0.1)
        else:
            return
    raise SystemExit("A service of the cluster did not start.")


@contextmanager
def running(command: Command, folder: Path, stop: int = signal.SIGKILL) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(stop)


@contextmanager
def serving(folder: Path) -> Iterator[Services]:
    """The ports are free, since the benchmark has a network namespace of its own."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    # PostgreSQL refuses to run as root, which this is in its namespace.
    nobody: Command = ["unshare", "--map-user=65534"]
    init: Command = [*nobody, programs / "initdb", "-Dpg", "-Ucutline", "-EUTF8", "--no-locale"]
    subprocess.run([*init, "-Atrust", "-N"], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    settings = ["--shared_preload_libraries=pg_stat_statements", "--unix_socket_directories="]
    postgres: Command = [*nobody, programs / "postgres", "-Dpg", "-h127.0.0.1", *settings]
    routes = ",".join(f"nats://127.0.0.1:{6222 + node}" for node in NODES)
    with ExitStack() as stack:
        database = stack.enter_context(running(postgres, folder, signal.SIGQUIT))
        servers = []
        for node in NODES:
            nats = (
                f"nats-server -js -n n{node} -sd n{node} -a 127.0.0.1 -p {4222 + node}"
                f" -m {8222 + node} --cluster_name bench --routes {routes}"
                f" --cluster nats://127.0.0.1:{6222 + node}"
            )
            servers.append(stack.enter_context(running([*nats.split()], folder)))
        wait_for(lambda: subprocess.check_call(["pg_isready", "-qh127.0.0.1"]))
        wait_for(lambda: [monitor(node, "healthz") for node in NODES])
        ask("CREATE EXTENSION pg_stat_statements")
        yield Services(database, servers, folder / "archive")
