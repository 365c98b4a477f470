"""The failure explorer on made-up rows: photos by 4 systems, clean and noisy."""

import random
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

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


class Explorer:
    def __init__(self, photos: int) -> None:
        self._folder = folder = Path("results")
        folder.mkdir()
        rows = list(_made_up_rows(photos))
        read_results(SHIPPED_RESULTS)[0].save(rows, folder, folder / "made-up.json")

    def open(self) -> None:
        secret, database = "a secret for this run", SqliteFile(Path("empty.db"))
        app = Starlette(
            routes=routes(Services(database, Operator(secret), results_folder=self._folder))
        )
        self._client = TestClient(app, headers={"Authorization": f"Bearer {secret}"})
        self._seconds("")

    def slowest_filter(self) -> float:
        return max(self._seconds(f"?sort={order}{each}") for order in ORDERS for each in _FILTERS)

    def _seconds(self, query: str) -> float:
        start = time.perf_counter()
        self._client.get(ADDRESS + query).raise_for_status()
        return time.perf_counter() - start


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
