"""Time 500 scripted raters on the real server: alone, and while the operator exports or extends.

A wait runs from sending an answer to having the next item's page and photo. The exit status is 1 if
a 95th percentile is over 100 ms. The answers are made up, and live only in a temporary database.
"""

import asyncio
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

import click
import httpx
import psutil

from qacap.caption import Caption
from qacap.database.sqlite_file import SqliteFile
from qacap.study.creation import example
from qacap.study.creation.freeze import freeze
from qacap.study.design import Design, DraftView, StudySettings
from qacap.study.protocol import DEFAULT, read_protocol
from qacap.study.snapshot import read_records
from qacap.tables import Number, Table
from tests.support.ports import free_port
from tests.support.simulated_study import fill

NAME = "load"
PICTURES = sorted((example.FOLDER / "photos").iterdir())
SYSTEMS = ("first", "second", "third")
PHOTOS, PHOTOS_ADDED = 500, 100
MOST_MILLISECONDS = 100


def make_study(database: SqliteFile, judgements: int) -> None:
    views = [
        DraftView(
            f"{number}.jpg",
            photo_hash=str(number),
            view_hash=str(number),
            picture=PICTURES[number % len(PICTURES)],
            captions={system: Caption(f"The {system} caption of {number}.") for system in SYSTEMS},
        )
        for number in range(PHOTOS)
    ]
    protocol = read_protocol(DEFAULT).model_copy(update={"checks": ()})
    design = Design(NAME, protocol, StudySettings(raters_per_item=1000), views)
    fill(database, freeze(database, design), judgements)


class Crowd:
    """Speaks HTTP itself, since a client library would take much of the two cores' time."""

    def __init__(self, port: int, think_seconds: float) -> None:
        self._port, self._think_seconds = port, think_seconds
        self.phase: str | None = "joining"
        self.waits: dict[str, list[float]] = defaultdict(list)  # in milliseconds

    def seconds_at_95(self, phase: str) -> float:
        return quantiles(self.waits[phase], n=20)[-1] / 1000

    async def rate(self) -> None:
        """One rater, until there is no phase."""
        who = {"rater": secrets.token_hex(8), "key": "scripted"}
        await asyncio.sleep(random.uniform(0, self._think_seconds))
        page = await self._send("", who | {"action": "join", "consent": "on"})
        # By this the rate limits tell raters at one address apart.
        cookie = re.findall(r"set-cookie: ([^;]+)", page)[0]
        while phase := await self._think():
            started = time.perf_counter()
            answer = {"action": "answer", "token": _token(page), "q.preference": "tie"}
            page = await self._send("", who | answer, cookie)
            await self._send(f"/photos/{_token(page)}", None, cookie)
            self.waits[phase].append(1000 * (time.perf_counter() - started))

    async def _think(self) -> str | None:
        until = time.monotonic() + random.expovariate(1 / self._think_seconds)
        while self.phase and (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 2))
        return self.phase

    async def _send(self, path: str, form: dict[str, str] | None, cookie: str = "") -> str:
        body = urlencode(form or {})
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        writer.write(
            f"{'POST' if form else 'GET'} /study/{NAME}{path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Cookie: {cookie}\r\n"
            "Connection: close\r\nContent-Type: application/x-www-form-urlencoded\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        reply = (await reader.read()).decode("latin-1")
        writer.close()
        if not reply.startswith("HTTP/1.1 200"):
            raise RuntimeError(reply)
        return reply


def _token(page: str) -> str:
    return str(re.findall(r'name="token" value="(\w+)"', page)[0])


def export(operator: httpx.Client, _: int) -> None:
    """The report with its charts, and then everything as a zip."""
    for path in ("", "/export.zip"):
        operator.get(f"/operator/studies/{NAME}{path}").raise_for_status()


def extend(operator: httpx.Client, turn: int) -> None:
    """From the Manage page, and then watching the list of studies as its script does."""
    names = [f"{turn}-{number}.jpg" for number in range(PHOTOS_ADDED)]
    rows = [f"{name},{system},The {system} caption." for name in names for system in SYSTEMS]
    files: list[Any] = [
        ("captions", ("captions.csv", "\n".join(["image,system,caption", *rows]))),
        *(("photos", (name, random.choice(PICTURES).read_bytes())) for name in names),
    ]
    operator.get(f"/operator/studies/{NAME}/manage").raise_for_status()
    page = operator.post(f"/operator/studies/{NAME}/extend", files=files).text
    while f"Extending {NAME}." in page:
        time.sleep(1)
        page = operator.get("/operator").text
    if f"{NAME} is ready" not in page:
        raise RuntimeError(page)


@contextmanager
def running_server(database: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    port, secret = free_port(), secrets.token_hex(16)
    command = [sys.executable, "-m", "qacap", "serve", f"--port={port}", f"--db={database}"]
    with subprocess.Popen(command, env=os.environ | {"QACAP_SECRET": secret}) as server:
        operator = httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {secret}"},
            timeout=600,
            follow_redirects=True,
        )
        try:
            process = psutil.Process(server.pid)
            while server.poll() is None:
                # It is idle once its models have loaded.
                with suppress(httpx.ConnectError):
                    if process.cpu_percent(1) < 3 and operator.get("/operator/sign-in").is_success:
                        break
            yield operator, process
        finally:
            server.kill()


async def measure(
    operator: httpx.Client, server: psutil.Process, crowd: Crowd, raters: int, seconds: float
) -> dict[str, float]:
    """Take the crowd through each phase, and return the server's processor seconds in each."""

    def repeat(work: Callable[[httpx.Client, int], None]) -> None:
        turns, until = count(), time.monotonic() + seconds
        while time.monotonic() < until:
            work(operator, next(turns))

    def wait(*_: object) -> None:
        time.sleep(seconds)

    phases: dict[str, Callable[[httpx.Client, int], None]]
    phases = {"joining": wait, "alone": wait, "exporting": export, "extending": extend}
    used = {}
    async with asyncio.TaskGroup() as tasks:
        for _ in range(raters):
            tasks.create_task(crowd.rate())
        for phase, work in phases.items():
            crowd.phase, before = phase, sum(server.cpu_times()[:2])
            await asyncio.to_thread(repeat, work)
            used[phase] = sum(server.cpu_times()[:2]) - before
        crowd.phase = None
    return used


def load_study(
    judgements: int, raters: int = 500, think_seconds: float = 10, seconds: float = 10
) -> tuple[Crowd, dict[str, float]]:
    """The crowd with its waits, and the server's processor seconds in each phase."""
    with tempfile.TemporaryDirectory() as scratch:
        make_study(database := SqliteFile(Path(scratch) / "benchmark.db"), judgements)
        with running_server(database.path) as (operator, server):
            crowd = Crowd(operator.base_url.port or 0, think_seconds)
            used = asyncio.run(measure(operator, server, crowd, raters, seconds))
        stored = len(read_records(database, NAME).ratings) - judgements
    if stored != (acknowledged := sum(map(len, crowd.waits.values()))):
        raise click.ClickException(f"{acknowledged:,} answers were taken, and {stored:,} stored.")
    return crowd, used


@click.command(help=__doc__)
@click.option("--raters", default=500, show_default=True)
@click.option("--think-seconds", default=10.0, show_default=True, help="Mean time on an item.")
@click.option("--seconds", default=10.0, show_default=True, help="The least time of each phase.")
@click.option("--judgements", default=30_000, show_default=True, help="In the study at the start.")
def main(raters: int, think_seconds: float, seconds: float, judgements: int) -> None:
    crowd, used = load_study(judgements, raters, think_seconds, seconds)
    p95 = {phase: 1000 * crowd.seconds_at_95(phase) for phase in used}
    rows = [
        [phase, len(ms), *map(Number, (median(ms), p95[phase], max(ms), 1000 * cpu / len(ms)))]
        for phase, cpu in used.items()
        for ms in [crowd.waits[phase]]
    ]
    header = ["Phase", "Items", "Median", "95th percentile", "Longest", "Server's CPU for each"]
    click.echo(Table(f"{raters} raters' waits, in milliseconds", header, rows).as_text())
    sys.exit(max(p95.values()) > MOST_MILLISECONDS)


if __name__ == "__main__":
    main()
