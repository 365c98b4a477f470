"""Time 50 scripted raters against the real server: alone, beside a model, and in a full study.

The answers are made up, and live only in a temporary database.
"""

import asyncio
import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

import click
import httpx

from qacap.caption import Caption
from qacap.database.sqlite_file import SqliteFile, open_for_serving
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.study.catalogue import Study
from qacap.study.creation import example
from qacap.study.creation.freeze import freeze
from qacap.study.design import Design, DraftView, StudySettings
from qacap.study.protocol import DEFAULT, read_protocol
from qacap.study.rating.session import RaterSession
from qacap.study.rating.steps import Task
from qacap.study.snapshot import read_records
from tests.support.ports import free_port
from tests.support.simulated_study import ITEMS_PER_EARLIER_RATER, fill

PHOTOS = sorted((example.FOLDER / "photos").iterdir())
SYSTEMS = ("first", "second", "third", "fourth", "fifth")
PAIRS = 10
EARLIER_RATINGS_PER_ITEM = 10


def make_study(database: SqliteFile, name: str, photos: int) -> Study:
    views = [
        DraftView(
            f"{number}.jpg",
            photo_hash=str(number),
            view_hash=str(number),
            picture=PHOTOS[number % len(PHOTOS)],
            captions={system: Caption(f"The {system} caption of {number}.") for system in SYSTEMS},
        )
        for number in range(photos)
    ]
    protocol = read_protocol(DEFAULT).model_copy(update={"checks": ()})
    return freeze(database, Design(name, protocol, StudySettings(raters_per_item=100), views))


def assignment_ms(database: SqliteFile, study: Study) -> Iterator[float]:
    """The processor time to store each answer and assign the next item."""
    session = RaterSession(database, study, secrets.token_hex(8))
    step = session.join("sighted")
    while isinstance(step, Task):
        started = time.thread_time()
        step = session.answer(step.token, {"q.preference": "a"})
        yield 1000 * (time.thread_time() - started)


def compare_assignment(database: SqliteFile, full: Study, photos: int) -> dict[str, float]:
    """The two take turns, so that a drift in the machine's speed falls on both."""
    with open_for_serving(database.path.with_name("empty.db"), None) as empty:
        both = assignment_ms(empty, make_study(empty, "new", photos)), assignment_ms(database, full)
        times = zip(*islice(zip(*both, strict=False), 200), strict=True)
        return {
            f"assignment_ms_{name}": round(median(each), 2)
            for name, each in zip(("empty", "full"), times, strict=True)
        }


class Rater:
    """Speaks HTTP itself, since a client library would take half of the two cores' time."""

    def __init__(self, port: int, study: Study) -> None:
        self._port, self._path = port, f"/study/{study.name}"
        self.id = secrets.token_hex(8)
        self._cookie = ""  # by which the rate limits tell raters at one address apart
        self.waits: list[float] = []

    async def rate(self, items: int, think_seconds: float) -> None:
        page = await self._send(self._path, {"action": "join", "consent": "on"})
        for number in range(items):
            await asyncio.sleep(random.uniform(0, 2 * think_seconds))
            form = {"action": "answer", "token": _token(page), "q.preference": "tie"}
            started = time.perf_counter()
            # Every fifth answer is a double click.
            copies = [self._send(self._path, form) for _ in range(1 + (number % 5 == 4))]
            page, *_ = await asyncio.gather(*copies)
            await self._send(f"{self._path}/photos/{_token(page)}")
            self.waits.append(time.perf_counter() - started)

    async def _send(self, path: str, form: dict[str, str] | None = None) -> bytes:
        body = urlencode(form | {"rater": self.id, "key": "scripted"}) if form else ""
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        writer.write(
            f"{'POST' if form else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Cookie: {self._cookie}\r\n"
            "Connection: close\r\nContent-Type: application/x-www-form-urlencoded\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        reply = await reader.read()
        writer.close()
        if not reply.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(reply.decode(errors="replace"))
        if given := re.search(rb"set-cookie: ([^;]+)", reply):
            self._cookie = given[1].decode()
        return reply


def _token(page: bytes) -> str:
    return str(re.findall(r'name="token" value="(\w+)"', page.decode())[0])


def crowd(
    port: int, database: SqliteFile, study: Study, raters: int, items: int, think_seconds: float
) -> dict[str, Any]:
    """From sending an answer to having the next item's page and photo."""
    people = [Rater(port, study) for _ in range(raters)]

    async def all_at_once() -> None:
        await asyncio.gather(*(each.rate(items, think_seconds) for each in people))

    asyncio.run(all_at_once())
    hashes = {study.rater_hash(each.id) for each in people}
    stored = [r for r in read_records(database, study.name).ratings if r.rater.hash in hashes]
    waits = [wait for each in people for wait in each.waits]
    return {
        "median_ms": round(1000 * median(waits)),
        "p95_ms": round(1000 * quantiles(waits, n=20)[-1]),
        "acknowledged": len(waits),
        "stored": sum(len(rating.answers) for rating in stored),
    }


@contextmanager
def running_server(database: Path) -> Iterator[httpx.Client]:
    port = free_port()
    secret = secrets.token_hex(16)
    command = [sys.executable, "-m", "qacap", "serve", f"--port={port}", f"--db={database}"]
    with subprocess.Popen(command, env=os.environ | {"QACAP_SECRET": secret}) as server:
        operator = httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {secret}"},
            timeout=60,
        )
        try:
            while server.poll() is None:
                with suppress(httpx.ConnectError):
                    operator.get("/operator")
                    break
                time.sleep(0.5)
            yield operator
        finally:
            server.kill()


def start_captioning(operator: httpx.Client, models: tuple[str, ...], photos: int) -> None:
    """A study made from models keeps the server's model thread as busy as any visitor could."""
    files = [
        ("photos", (f"{at}.jpg", PHOTOS[at % len(PHOTOS)].read_bytes())) for at in range(photos)
    ]
    form: dict[str, Any] = {"name": f"load-{photos}", "protocol": DEFAULT, "model": list(models)}
    if operator.post("/operator/new", data=form, files=files).is_error:
        raise RuntimeError("The server refused to caption.")


def wait_for(operator: httpx.Client, text: str) -> None:
    while text not in (page := operator.get("/operator").text):
        if "was not created" in page:
            raise RuntimeError(page)
        time.sleep(1)


@click.command(help=__doc__)
@click.option("--raters", default=50, show_default=True)
@click.option("--items", default=20, show_default=True, help="For each rater.")
@click.option("--think-seconds", default=1.0, show_default=True, help="Mean pause on an item.")
@click.option("--judgements", default=100_000, show_default=True)
@click.option("--model", "models", multiple=True, default=DEFAULT_PAIR, show_default=True)
def main(
    raters: int, items: int, think_seconds: float, judgements: int, models: tuple[str, ...]
) -> None:
    photos = max(judgements // (PAIRS * EARLIER_RATINGS_PER_ITEM), ITEMS_PER_EARLIER_RATER)
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_for_serving(Path(scratch) / "benchmark.db", None) as database,
    ):
        new = make_study(database, "new", photos)
        figures: dict[str, Any] = {}
        with running_server(database.path) as operator:

            def measure(study: Study, pause: float = think_seconds) -> dict[str, Any]:
                return crowd(operator.base_url.port or 0, database, study, raters, items, pause)

            # The models load first, so that the idle figures are idle.
            start_captioning(operator, models, 1)
            wait_for(operator, "is ready")
            figures |= {"idle": measure(new), "idle_no_pause": measure(new, 0)}
            fill(database, full := make_study(database, "full", photos), judgements)
            figures |= compare_assignment(database, full, photos)
            figures["full"] = measure(full)
            start_captioning(operator, models, 300)
            wait_for(operator, "Writing captions")
            figures["full_while_captioning"] = measure(full)
            if "Writing captions" not in operator.get("/operator").text:
                raise RuntimeError("The models stopped before the raters did.")
    click.echo(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
