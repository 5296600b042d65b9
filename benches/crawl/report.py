"""Tables in Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from crawlers import Crawler
from measure import Cost


@dataclass(frozen=True)
class Run:
    pages: int
    requests: int
    protocol: str
    cost: Cost


Results = dict[Crawler, list[Run]]
Figure = Callable[[Run], float]


def per_cpu_second(run: Run) -> float:
    return run.pages / run.cost.cpu_seconds


def per_second(run: Run) -> float:
    return run.pages / run.cost.wall_seconds


def peak(run: Run) -> float:
    return run.cost.peak_megabytes


def spread(runs: list[Run], figure: Figure, style: str) -> str:
    values = [figure(run) for run in runs]
    return f"{median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for name, *cells in (header, rule, *rows):
        padded = [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
        print(f"| {' | '.join(padded)} |")
    print(flush=True)


def print_figures(results: Results) -> None:
    header = ["Median (range)", "Protocol", "Pages", "Requests"]
    header += ["Pages per CPU-second", "Wall seconds", "Peak MB"]
    rows = [
        [
            crawler.name,
            runs[0].protocol,
            f"{min(run.pages for run in runs):,}",
            f"{median(run.requests for run in runs):,.0f}",
            spread(runs, per_cpu_second, ",.0f"),
            spread(runs, lambda run: run.cost.wall_seconds, ".2f"),
            spread(runs, peak, ".0f"),
        ]
        for crawler, runs in results.items()
    ]
    print_table(header, rows)


def print_ratios(results: Results) -> None:
    """Sets Cutline beside each peer. A peer that ran in several ways gets its best per figure."""
    medians = {
        crawler.name: [median(map(f, runs)) for f in (per_cpu_second, per_second, peak)]
        for crawler, runs in results.items()
    }
    ours = {name: figures for name, figures in medians.items() if name.startswith("cutline")}
    peers: dict[str, list[list[float]]] = {}
    for name, figures in medians.items():
        if name not in ours:
            peers.setdefault(name.split(",")[0], []).append(figures)
    rows = []
    for name, figures in ours.items():
        for peer, ways in peers.items():
            cpu, wall, memory = zip(*ways, strict=True)
            best = (max(cpu), max(wall), min(memory))
            ratios = (f"{mine / theirs:.2f}" for mine, theirs in zip(figures, best, strict=True))
            rows.append([f"{name} / {peer}", *ratios])
    if rows:
        print_table(["Ratio", "Pages per CPU-second", "Pages per second", "Peak memory"], rows)


def print_shortfalls(results: Results) -> None:
    """Names each crawler that did not do the same work as the others."""
    whole = {c: runs for c, runs in results.items() if not c.repeats_one_page}
    most = max((run.pages for runs in whole.values() for run in runs), default=0)
    for crawler, runs in whole.items():
        fewest = min(run.pages for run in runs)
        if fewest < min(most, crawler.most_pages or most):
            print(f"Note: {crawler.name} fetched {fewest:,} of {most:,} pages.\n")
