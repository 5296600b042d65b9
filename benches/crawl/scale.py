"""One crawl grown to a million pages and ten million known URLs."""

import json
import tempfile
from pathlib import Path

import nginx
from crawlers import Command
from measure import measure
from report import print_table
from workloads import Workload

# Each page links to ten new ones, and to ten that every page links to. A new URL is its parent's
# with a digit in front, so that new URLs fall all over the set of known ones, not at its end.
NEW = "".join(f'<a href="/items/{digit}$1.html">item</a>' for digit in range(10))
MENU = "".join(f'<a href="/items/{digit}.html">menu</a>' for digit in range(10))
PAGE = f"<title>Item $1</title><nav>{MENU}</nav><p>{'word ' * 100}{NEW}"
LOCATIONS = f"""
default_type text/html;
location ~ "^/(?:items/([0-9]+).html)?$" {{ return 200 '{PAGE}'; }}
"""

STAGES = (("The first", 1), ("The next", 8), ("The last", 1))


def print_scale(cutline: Path, work: Path, pages: int) -> None:
    """Crawls `pages` in three runs on one store, and then resumes it for one page."""
    rows, costs = [], []
    runs = [(name, pages * tenths // 10) for name, tenths in STAGES]
    with tempfile.TemporaryDirectory(dir=work) as name:
        folder = Path(name)
        site = Workload("Scale", folder, locations=LOCATIONS)
        for stage, count in [*runs, ("Resuming for", 1)]:
            crawl: Command = [cutline, "crawl", site.url, "--links-only", "--format=json"]
            (folder / "access.log").unlink(missing_ok=True)
            with nginx.serving(site, folder):
                cost = measure([*crawl, f"--max-pages={count}"], folder)
            if nginx.served(folder).pages != count:
                raise SystemExit(f"nginx served {nginx.served(folder).pages} pages, not {count}")
            known = sum(json.loads((folder / "stdout").read_text())["states"].values())
            costs.append(cost.cpu_seconds)
            each = f"{cost.cpu_seconds / count * 1e6:.0f}" if count > 1 else ""
            figures = [f"{cost.wall_seconds:.1f}", f"{cost.peak_megabytes:.0f}"]
            rows.append([f"{stage} {count:,}", f"{known:,}", each, *figures])
        size = sum(file.stat().st_size for file in (folder / "cutline-store").rglob("*"))
    print_table(["Pages", "URLs known", "CPU µs a page", "Wall seconds", "Peak MB"], rows)
    whole, last = sum(costs[:3]) / 10 / costs[0], costs[2] / costs[0]
    print(f"CPU a page over the first tenth's: {whole:.2f} for the whole, {last:.2f} for the last.")
    print(f"The store takes {size / 1e6:,.0f} MB.\n")
