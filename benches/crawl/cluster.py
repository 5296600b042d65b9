"""How a cluster's rate grows with its workers, and what a page costs its services."""

import resource
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import nginx
import services
from crawlers import Command
from hosts import HOSTS
from origin import play
from report import print_table
from workloads import PORT, prepare

LATENCY = 0.5
SOCKETS = 64
CONNECTIONS = SOCKETS * 3 // 4
WARM_UP = 20
SECONDS = 40

Costs = dict[str, float]


def cutline_milliseconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


@contextmanager
def metered(work: Path, costs: Costs) -> Iterator[tuple[Path, list[str]]]:
    """A new cluster's folder and flags. `costs` gets what each page cost, start-up included."""
    with tempfile.TemporaryDirectory(dir=work) as name, services.serving(Path(name)) as cluster:
        before, cpu = cluster.counts(), cutline_milliseconds()
        yield Path(name), cluster.flags
        spent = {"Cutline CPU ms, all nodes": cutline_milliseconds() - cpu}
        spent = {name: count - before[name] for name, count in cluster.counts().items()} | spent
        pages = services.ask("SELECT sum(count) FROM cutline.counts WHERE name = 'fetched'")
        costs.update({"Pages": pages} | {name: count / pages for name, count in spent.items()})
        timed = "SELECT sum(total_exec_time) / sum(calls) FROM pg_stat_statements WHERE query ~"
        costs["For each search for due work: PostgreSQL ms"] = services.ask(
            f"{timed} '^WITH spent'"
        )


def worker(cutline: Path, flags: list[str]) -> Command:
    return [cutline, "worker", *flags, "--role=fetch", "--allow-net=127.0.0.0/8"]


def many_hosts(cutline: Path, work: Path, workers: int, costs: Costs) -> float:
    """The pages stored a second once the crawl is under way."""
    with metered(work, costs) as (folder, flags):
        # A page depends only on its number, so hosts start far apart to have no duplicates.
        homes = [f"http://{host}:{PORT}/{10**6 + 1000 * n}\n" for n, host in enumerate(HOSTS)]
        (folder / "hosts.txt").write_text("".join(homes))
        nodes: list[Command] = [[*worker(cutline, flags), f"--max-sockets={SOCKETS}"]] * workers
        nodes.append([cutline, "crawl", "@hosts.txt", *flags])
        play(nodes, lambda *_: LATENCY, WARM_UP + SECONDS, folder)
        stored = services.ask(
            "SELECT count(*) FROM cutline.changes"
            f" WHERE at > (SELECT max(at) FROM cutline.changes) - {SECONDS * 1000}"
        )
    return stored / SECONDS


def manual(cutline: Path, work: Path, costs: Costs) -> None:
    site = prepare("postgresql", work, 0)
    with ExitStack() as stack:
        logs = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=work)))
        stack.enter_context(nginx.serving(site, logs))
        folder, flags = stack.enter_context(metered(work, costs))
        for _ in range(3):
            stack.enter_context(services.running(worker(cutline, flags), folder))
        crawl: Command = [cutline, "crawl", site.url, *flags]
        subprocess.run(crawl, cwd=folder, stdout=subprocess.DEVNULL, check=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_cluster(cutline: Path, work: Path) -> None:
    hosts: Costs = {}
    rates = {count: many_hosts(cutline, work, count, hosts) for count in (1, 4)}
    allowed = CONNECTIONS / LATENCY
    rows = [
        [str(count), f"{rate:.0f}", f"{rate / count / allowed:.1%}", f"{rate / rates[1]:.2f}"]
        for count, rate in rates.items()
    ]
    title = f"Workers with {CONNECTIONS} connections each"
    print_table([title, "Pages stored a second", "Of what those allow", "Ratio"], rows)

    docs: Costs = {}
    manual(cutline, work, docs)
    rows = [[name, figure(hosts[name]), figure(docs[name])] for name in hosts]
    print_table(["For each page", "1,000 hosts, 4 workers", "PostgreSQL's manual, 3 workers"], rows)
