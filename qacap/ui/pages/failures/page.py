"""The failure explorer: an evaluation's photos, sorted and filtered by how their captions fail."""

import io
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, urlencode

from starlette.responses import Response
from starlette.routing import Route

from qacap.errors import PhotoError, QacapError
from qacap.evaluation.explorer import (
    FINDINGS,
    MEASURES,
    NO_FLAW,
    ORDERS,
    Case,
    CaseIndex,
    CaseQuery,
    ExploredResults,
    find_explorable,
    orders_for,
    select,
)
from qacap.files import short_hash
from qacap.photos.noise import open_view
from qacap.photos.opening import as_jpeg, no_longer_than, open_photo, photo_hash
from qacap.study.protocol import DEFAULT, read_protocol, shipped_protocols
from qacap.ui.pages.failures.study import MAX_CASES, create_study
from qacap.ui.pages.operator.sign_in import HOME
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, redirect, whole_number

ADDRESS = "/failures"
PAGE_SIZE = 24
_THUMBNAIL_SIDE = 480
_USUAL_STUDY_SIZE = 50


def routes(services: Services) -> list[Route]:
    explorer = FailureExplorer(find_explorable(services.results_folder), services)
    threading.Thread(target=explorer.read_newest, daemon=True).start()
    add = services.results_route
    return [
        add(ADDRESS, explorer.show),
        add(f"{ADDRESS}/{{run}}/{{case}}/thumbnail", explorer.thumbnail),
        add(f"{ADDRESS}/{{run}}/{{case}}/photo", explorer.photo),
        add(f"{ADDRESS}/{{run}}/{{case}}/compare", explorer.compare),
        services.operator.route(f"{HOME}{ADDRESS}/study", explorer.make_study, "POST"),
    ]


class FailureExplorer:
    """The page's handlers. An address names a photo by its case's number, never by a path."""

    def __init__(self, found: Sequence[ExploredResults], services: Services) -> None:
        self._runs = {each.key: each for each in found}
        self._database = services.database
        self._read_cases = lru_cache(maxsize=3)(lambda run: self._runs[run].read_cases())
        self._thumbnail = lru_cache(maxsize=20 * PAGE_SIZE)(self._make_thumbnail)
        self._reading = threading.Lock()
        # A page asks for all its photos at once, and a phone's photo takes 150 MB to distort.
        self._opening = threading.Semaphore(2)

    def read_newest(self) -> None:
        """So that the first visitor does not wait for it. The page shows any error."""
        with suppress(QacapError):
            if self._runs:
                self._index(next(iter(self._runs)))

    def show(self, call: Call) -> Response:
        if not self._runs:
            return page("failures/no_rows")
        asked = call.query.get("run") or next(iter(self._runs))
        index = self._index(asked)
        query = CaseQuery.parse(call.query, index)
        found, form = select(index, query), {"run": asked} | query.as_form()
        pages = max(1, -(-len(found) // PAGE_SIZE))
        number = min(max(1, whole_number(call.query.get("page", ""))), pages)
        start = (number - 1) * PAGE_SIZE
        protocols = {name: read_protocol(name) for name in shipped_protocols()}
        return page(
            "failures/explorer",
            base=ADDRESS,
            run=asked,
            runs=self._runs,
            results=self._runs[asked].results,
            index=index,
            query=query,
            form=form,
            orders={order: ORDERS[order].format(noun=index.noun) for order in orders_for(index)},
            findings={name: FINDINGS[name][0] for name in index.findings},
            flaws=[*index.flaws, NO_FLAW],
            measure=MEASURES.get(index.measure or ""),
            total=len(found),
            shown=found[start : start + PAGE_SIZE],
            start=start,
            number=number,
            pages=pages,
            study_name=f"failures-{short_hash(urlencode(form))[:6]}",
            study_size=min(len(found), _USUAL_STUDY_SIZE),
            most_cases=min(len(found), MAX_CASES),
            protocols={
                name: protocol.title
                for name, protocol in sorted(protocols.items(), key=lambda p: p[0] != DEFAULT)
                if len(index.systems) > 1 or not protocol.compares_pairs
            },
        )

    def thumbnail(self, call: Call) -> Response:
        try:
            return picture(self._thumbnail(call.path["run"], self._case(call).number))
        except QacapError:
            return picture(None)

    def photo(self, call: Call) -> Response:
        """Every pixel, since the noise is drawn from them, and none of the file's metadata."""
        with self._opening:
            photo = open_photo(self._path(call.path["run"], self._case(call)))
            photo.save(file := io.BytesIO(), "PNG", compress_level=1)
        return Response(file.getvalue(), media_type="image/png")

    def compare(self, call: Call) -> Response:
        case, run = self._case(call), call.path["run"]
        choices: dict[str, object] = {
            "photo": f"{ADDRESS}/{run}/{case.number}/photo",
            "name": case.image.rpartition("/")[2],
            "kind": case.noise.kind if case.noise else "none",
        }
        if question := case.first_row.question:
            choices["question"] = question
        if case.noise:
            with self._opening:
                drawn = case.noise.draw_for(photo_hash(open_photo(self._path(run, case))))
            choices |= {"severity": drawn.severity, "seed": case.noise.seed}
        return redirect(f"/#{urlencode(choices, quote_via=quote)}")

    def make_study(self, call: Call) -> Response:
        run = call.form.get("run", "")
        index = self._index(run)
        create_study(self._database, self._runs[run], index, call.form)
        return redirect(HOME)

    def _index(self, run: str) -> CaseIndex:
        if run not in self._runs:
            raise QacapError("This server does not have that evaluation.")
        with self._reading:
            return self._read_cases(run)

    def _case(self, call: Call) -> Case:
        cases, number = self._index(call.path["run"]).cases, call.path["case"]
        if str(whole_number(number)) != number or int(number) >= len(cases):
            raise QacapError("This evaluation does not have that photo.")
        return cases[int(number)]

    def _path(self, run: str, case: Case) -> Path:
        if not (path := self._runs[run].photo_folder / case.image).is_file():
            raise PhotoError(f"{case.image} is no longer in the evaluation's data folder.")
        return path

    def _make_thumbnail(self, run: str, number: int) -> bytes:
        case = self._index(run).cases[number]
        noise = None if case.noise and case.noise.is_own else case.noise
        with self._opening:
            return as_jpeg(no_longer_than(open_view(self._path(run, case), noise), _THUMBNAIL_SIDE))
