"""Measures /v1/fetch beside nginx as a plain proxy, and then under far more load than it takes."""

import argparse
import os
import resource
import sys
import tempfile
from pathlib import Path
from statistics import median

import nginx
from generate import generated_site
from load import Load, load
from report import print_table
from servers import proxy, resident_megabytes, service
from workloads import Workload

CASES = ("proxy", "overload")
CONNECTIONS = 32
FETCHES_AT_ONCE = 256
PEER = "nginx, proxy_pass"
WAYS: dict[str, dict[str, object] | None] = {
    PEER: None,
    "/v1/fetch, the body": {"format": "body"},
    "/v1/fetch, the record": {},
    "/v1/fetch, the parsed record": {"parse": True},
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench service", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    add("--runs", type=int, default=3, help="runs of each server (default: 3)")
    add("--seconds", type=int, default=3, help="the length of each run (default: 3)")
    add("--periods", type=int, default=6, help="runs in a row under overload (default: 6)")
    add("--cutline", type=Path, required=True, help=argparse.SUPPRESS)
    add("--work", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    for case in set(options.cases) - set(CASES):
        parser.error(f"no case is called {case}; choose from {', '.join(CASES)}")
    if min(options.runs, options.seconds, options.periods) < 1:
        parser.error("--runs, --seconds and --periods must be at least 1")
    return options


def run(way: str, origin: Workload, options: argparse.Namespace) -> Load:
    fetch = WAYS[way]
    with tempfile.TemporaryDirectory(dir=options.work) as folder:
        with (
            nginx.serving(origin, Path(folder)),
            proxy(options.work) if fetch is None else service(options.cutline, options.work),
        ):
            # Connections open, and the host's pace rises from its cautious start.
            warming = load(fetch, CONNECTIONS, 1)
            result = load(fetch, CONNECTIONS, options.seconds)
        reached = nginx.served(Path(folder)).requests
    if result.unserved or reached < warming.served + result.served:
        raise SystemExit(f"{way}: not every request went to the origin and back: {result}")
    return result


def print_proxy(origin: Workload, options: argparse.Namespace) -> None:
    results: dict[str, list[Load]] = {way: [] for way in WAYS}
    for number in range(1, options.runs + 1):
        for way, runs in results.items():
            print(f"run {number} of {options.runs}: {way}", file=sys.stderr)
            runs.append(run(way, origin, options))
    peer = median(result.rate for result in results[PEER])
    rows = []
    for way, runs in results.items():
        rates = [result.rate for result in runs]
        rows.append(
            [
                way,
                f"{median(rates):,.0f} ({min(rates):,.0f} to {max(rates):,.0f})",
                f"{median(rates) / peer:.2f}",
                f"{median(result.median_ms for result in runs):.1f}",
                f"{median(result.slow_ms for result in runs):.1f}",
            ]
        )
    size = (origin.root / "index.html").stat().st_size
    print(f"## A page of {size:,} bytes, over {CONNECTIONS} connections\n")
    print_table(["Median (range)", "Requests a second", "Over nginx's", "p50 ms", "p99 ms"], rows)


def print_overload(title: str, options: argparse.Namespace, *flags: str) -> None:
    """One service meets as many callers as it takes at once, then ten times that, then as many."""
    rows, elapsed = [], 0
    with service(options.cutline, options.work, *flags) as process:
        for times in (1, *[10] * options.periods, 1):
            connections = times * FETCHES_AT_ONCE
            result = load({"format": "body"}, connections, options.seconds, refusals=True)
            elapsed += options.seconds
            rows.append(
                [
                    f"{elapsed} s",
                    f"{connections:,}",
                    f"{result.rate:,.0f}",
                    f"{result.refused / result.seconds:,.0f}",
                    f"{result.unserved - result.refused:,.0f}",
                    f"{resident_megabytes(process):.0f}",
                ]
            )
    print(f"## Overload: {title}\n")
    header = ["After", "Connections", "Served a second", "429s a second", "Errors", "Resident MB"]
    print_table(header, rows)


def main() -> None:
    options = arguments()
    options.cutline, options.work = options.cutline.resolve(), options.work.resolve()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    origin = Workload("Origin", generated_site(options.work, 100, gzipped=False))

    print(f"{os.cpu_count()} cores; load {os.getloadavg()[0]:.1f} at the start.\n")
    cases = options.cases or CASES
    if "proxy" in cases:
        print_proxy(origin, options)
    if "overload" in cases:
        with (
            tempfile.TemporaryDirectory(dir=options.work) as folder,
            nginx.serving(origin, Path(folder)),
        ):
            print_overload("an origin with no ceiling", options)
            print_overload("an origin held to 500 requests a second", options, "--max-rate=500")


if __name__ == "__main__":
    main()
