"""A server whose timing is scripted, for the cases that nginx cannot play."""

import asyncio
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from crawlers import Command
from workloads import PORT

Delay = Callable[[str, float], float | None]
"""From the address asked and the seconds since the start: the wait for an answer, or no answer."""


@dataclass(frozen=True)
class Answer:
    address: str
    at: float
    latency: float


def response(path: bytes) -> bytes:
    """A page of an endless tree, of about 3 KB with 20 links; there is no robots.txt."""
    status, body = b"404 Not Found", b""
    if path == b"/" or path[1:].isdigit():
        number = int(path[1:] or 0)
        links = b"".join(b'<a href="/%d">more</a>' % (number * 4 + n) for n in range(1, 21))
        status, body = b"200 OK", b"<title>%d</title><p>%s%s" % (number, b"word " * 500, links)
    head = b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n"
    return head % (status, len(body)) + body


def play(commands: Sequence[Command], delay: Delay, seconds: float, folder: Path) -> list[Answer]:
    """Serves `commands` for `seconds` from their first request, and gives the pages answered."""
    answers: list[Answer] = []
    start: list[float] = []

    class Connection(asyncio.Protocol):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self.transport = cast(asyncio.Transport, transport)
            self.address: str = transport.get_extra_info("sockname")[0]
            self.buffer = b""

        def data_received(self, data: bytes) -> None:
            *heads, self.buffer = (self.buffer + data).split(b"\r\n\r\n")
            start.extend([] if start else [time.monotonic()])
            for head in heads:
                path, asked = head.split(b" ")[1], time.monotonic() - start[0]
                wait = 0 if path == b"/robots.txt" else delay(self.address, asked)
                if wait is not None:
                    asyncio.get_running_loop().call_later(wait, self.answer, path, asked)

        def answer(self, path: bytes, asked: float) -> None:
            now = time.monotonic() - start[0]
            self.transport.write(response(path))
            if path != b"/robots.txt" and now < seconds:
                answers.append(Answer(self.address, now, now - asked))

    async def serve() -> None:
        # Every address here is loopback: the benchmark has a network namespace of its own.
        loop = asyncio.get_running_loop()
        server = await loop.create_server(Connection, "0.0.0.0", PORT, backlog=4096)
        quiet = subprocess.DEVNULL
        crawlers = [
            await asyncio.create_subprocess_exec(*command, cwd=folder, stdout=quiet, stderr=quiet)
            for command in commands
        ]
        try:
            while not start or time.monotonic() < start[0] + seconds:
                if any(crawler.returncode is not None for crawler in crawlers):
                    raise SystemExit(f"{commands[0][0]} ended before its time")
                await asyncio.sleep(0.1)
        finally:
            server.close()
            for crawler in crawlers:
                if crawler.returncode is None:
                    crawler.kill()
                await crawler.wait()

    asyncio.run(serve())
    return answers
