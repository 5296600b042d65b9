"""What one run of a program costs."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from crawlers import Command


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def measure(command: Command, folder: Path, statuses: tuple[int, ...] = (0,)) -> Cost:
    """Runs `command` in `folder`, with its output in the file `stdout` there."""
    # The peak of a direct child would include this interpreter's own memory, so `time` forks it.
    timed: Command = ["time", "--quiet", "--format=%M", "--output=peak", *command]
    # No proxy or Cutline setting of the user's may change what is measured.
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    with (folder / "stdout").open("wb") as out, (folder / "stderr").open("wb") as err:
        start = time.perf_counter()
        process = subprocess.Popen(timed, cwd=folder, env=environment, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        said = (folder / "stderr").read_text(errors="replace")[-2000:]
        raise SystemExit(f"{' '.join(map(str, command))} exited with {process.returncode}\n{said}")
    kibibytes = int((folder / "peak").read_text())
    return Cost(usage.ru_utime + usage.ru_stime, wall, kibibytes * 1024 / 1e6)
