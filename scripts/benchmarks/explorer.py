"""Time the failure explorer on made-up rows: 8,000 photos by 4 systems, clean and noisy."""

import random
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median

import click
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.database.sqlite_file import SqliteFile
from qacap.evaluation.explorer import ORDERS
from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.evaluation.rows import PhotoRow
from qacap.metrics.vocabulary import VOCABULARY_FILE
from qacap.ui.pages.failures.page import ADDRESS, routes
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.services import Services

_FILTERS = ("", "&system=b", "&word=cat", "&flaw=blur&verdict=hedge", "&page=300")


@click.command(help=__doc__)
@click.option("--photos", default=8000)
def main(photos: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), list(_made_up_rows(photos))
        read_results(SHIPPED_RESULTS)[0].save(rows, folder, folder / "made-up.json")
        del rows
        secret = "a secret for this run"
        services = Services(
            SqliteFile(folder / "empty.db"), Operator(secret), results_folder=folder
        )
        start = time.process_time()
        client = TestClient(
            Starlette(routes=routes(services)), headers={"Authorization": f"Bearer {secret}"}
        )
        client.get(ADDRESS).raise_for_status()
        click.echo(f"Reading the rows, once: {time.process_time() - start:.1f} s of CPU time")
        for order in ORDERS:
            times = []
            for query in _FILTERS * 2:
                start = time.process_time()
                client.get(f"{ADDRESS}?sort={order}{query}").raise_for_status()
                times.append(1000 * (time.process_time() - start))
            click.echo(f"{order}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


def _made_up_rows(photos: int) -> Iterator[PhotoRow]:
    draw = random.Random(0)
    words = VOCABULARY_FILE.read_text("utf-8").replace(",", "").split()
    for photo in range(photos):
        references = tuple(" ".join(draw.choices(words, k=11)) for _ in range(5))
        for noise, system in product(("none", "dark"), "abcd"):
            yield PhotoRow(
                image=f"{photo}.jpg",
                noise=noise,
                system=system,
                model=system,
                caption=" ".join(draw.choices(words, k=12)),
                confidence=draw.random(),
                verdict=draw.choice(("show", "hedge", "withhold")),
                closeness=draw.random(),
                right=draw.random() < 0.6,
                marks=((1, "object"),) * (draw.random() < 0.3),
                flaws=("blur",) * (photo % 2),
                references=references,
            )


if __name__ == "__main__":
    main()
