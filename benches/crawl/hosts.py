"""A thousand slow hosts at once, with and without some that stall."""

import resource
import tempfile
from pathlib import Path

from crawlers import Command
from origin import play
from report import print_table
from workloads import PORT

HOSTS = [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(1000)]
STALLING = frozenset(HOSTS[::10])
LATENCY = 0.05
RATE = 3
SECONDS = 40


def share_of_pace(cutline: Path, work: Path, stalled: frozenset[str]) -> float:
    """The pages of the hosts that never stall, over what their pace allows, start-up included."""
    with tempfile.TemporaryDirectory(dir=work) as name:
        folder = Path(name)
        (folder / "hosts.txt").write_text("".join(f"http://{host}:{PORT}/\n" for host in HOSTS))
        crawl: Command = [cutline, "crawl", "@hosts.txt", "--links-only", f"--max-rate={RATE}"]
        answers = play(
            [crawl], lambda host, _: None if host in stalled else LATENCY, SECONDS, folder
        )
    pages = sum(answer.address not in STALLING for answer in answers)
    return pages / ((len(HOSTS) - len(STALLING)) * RATE * SECONDS)


def print_hosts(cutline: Path, work: Path) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))
    healthy = share_of_pace(cutline, work, frozenset())
    stalled = share_of_pace(cutline, work, STALLING)
    rows = [
        ["All answer", f"{healthy:.1%}", "1.000"],
        ["One in ten stalls", f"{stalled:.1%}", f"{stalled / healthy:.3f}"],
    ]
    print_table([f"1,000 hosts at --max-rate {RATE}", "Of the allowed rate", "Ratio"], rows)
