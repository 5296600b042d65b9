"""How crawlers treat a small server whose capacity falls and returns."""

import heapq
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from crawlers import Command
from origin import Answer, play
from report import print_table
from workloads import PORT

SERVICE = 0.05
PHASE = 20
WORKERS = (4, 1, 4)
SECONDS = PHASE * len(WORKERS)
# The pace has followed once this many seconds together meet the aim.
WINDOW = 2


def capacity(at: float) -> float:
    return WORKERS[min(int(at // PHASE), len(WORKERS) - 1)] / SERVICE


class Workers:
    """Requests wait in one queue for the first worker that is free."""

    def __init__(self) -> None:
        self.free_at: list[float] = []

    def delay(self, _address: str, now: float) -> float:
        count = round(capacity(now) * SERVICE)
        self.free_at = sorted([*self.free_at, *[now] * (count - len(self.free_at))])[-count:]
        done = max(now, self.free_at[0]) + SERVICE
        heapq.heapreplace(self.free_at, done)
        return done - now


def contenders(cutline: Path, scrapy: bool) -> dict[str, list[Command]]:
    """Two clients of each, with its default settings."""
    url = f"http://127.0.0.1:{PORT}/"
    wget2: Command = ["wget2", "--no-config", "--recursive", "--level=0", "--delete-after", url]
    script = Path(__file__).parent / "peers/scrapy_links.py"
    spider: Command = ["scrapy", "runspider", script, "--nolog", f"-aurl={url}"]
    clients = "--client=cutline,googlebot"
    ours: dict[str, list[Command]] = {"Cutline": [[cutline, "crawl", url, clients]]}
    return ours | {"wget2": [wget2] * 2} | ({"Scrapy": [spider] * 2} if scrapy else {})


def between(answers: list[Answer], start: float, end: float) -> list[Answer]:
    return [answer for answer in answers if start <= answer.at < end]


def used(answers: list[Answer], start: float, end: float) -> float:
    return len(between(answers, start, end)) / (capacity(start) * (end - start))


def slowdown(answers: list[Answer], start: float, end: float) -> float:
    latencies = [answer.latency for answer in between(answers, start, end)]
    return median(latencies or [float("nan")]) / SERVICE


def followed(start: int, is_met: Callable[[float, float], bool]) -> str:
    moments = (start + tenth / 10 for tenth in range((PHASE - WINDOW) * 10))
    return next(
        (f"{at + WINDOW - start:.1f} s" for at in moments if is_met(at, at + WINDOW)), "never"
    )


def row(name: str, answers: list[Answer]) -> list[str]:
    phases = [(start, start + PHASE) for start in range(0, SECONDS, PHASE)]
    return [
        name,
        *(f"{used(answers, *phase):.0%}, {slowdown(answers, *phase):.2f}x" for phase in phases),
        followed(PHASE, lambda start, end: slowdown(answers, start, end) <= 1.3),
        followed(2 * PHASE, lambda start, end: used(answers, start, end) >= 0.8),
    ]


def print_pace(cutline: Path, work: Path, scrapy: bool, picture: Path | None) -> None:
    results: dict[str, list[Answer]] = {}
    for name, commands in contenders(cutline, scrapy).items():
        with tempfile.TemporaryDirectory(dir=work) as folder:
            results[name] = play(commands, Workers().delay, SECONDS, Path(folder))
    header = ["Capacity used, median latency over idle", "4 workers", "1 worker", "4 again"]
    print_table([*header, "Eased off in", "Back up in"], [row(*each) for each in results.items()])
    if picture:
        plot(results, picture)


def plot(results: dict[str, list[Answer]], picture: Path) -> None:
    from matplotlib import pyplot  # type: ignore[import-not-found, unused-ignore]

    pyplot.rcParams.update({"svg.fonttype": "none", "axes.spines.top": False, "font.size": 9})
    figure, (latency, rate) = pyplot.subplots(2, sharex=True, figsize=(8, 4.6), layout="tight")
    seconds = range(SECONDS)
    middles = [second + 0.5 for second in seconds]
    rate.fill_between(middles, list(map(capacity, middles)), step="mid", color="0.92")
    for name, answers in results.items():
        style = {"linewidth": 2.4, "zorder": 3} if name == "Cutline" else {"linewidth": 1.2}
        times = [slowdown(answers, second, second + 1) * SERVICE * 1000 for second in seconds]
        latency.plot(middles, times, label=name, **style)
        rate.plot(middles, [len(between(answers, s, s + 1)) for s in seconds], **style)
    latency.set(ylabel="Median latency, ms", ylim=0)
    latency.set_title("Two clients on a server whose 4 workers fall to 1 and return", loc="left")
    latency.legend(frameon=False)
    rate.set(ylabel="Pages a second\n(capacity in grey)", xlabel="Seconds", ylim=0)
    figure.savefig(picture, metadata={"Date": None, "Creator": None})
