"""The results page: what `qacap evaluate` wrote, beside the paper's figures.

Its text comes whole with the page. Each chart is fetched when it scrolls into view.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import plotly.graph_objects as go
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from qacap.evaluation.results import Results
from qacap.evaluation.tables import caption_table, cider_table, ece_table, full_table
from qacap.ui.pages.results.curves import Curve, find_curves, shared_top
from qacap.ui.pages.results.headline import any_headline, pair_headlines
from qacap.ui.pages.results.paper import PAPER_TABLES
from qacap.ui.pages.results.reliability import Diagram, find_diagrams
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, route, whole_number
from qacap.ui.shell.templating import render


@dataclass(frozen=True)
class ResultsSection:
    """One result file, with the charts that can be drawn from it."""

    results: Results
    curves: Sequence[Curve]
    diagrams: Sequence[Diagram]

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results, find_curves(results), find_diagrams(results))


def routes(services: Services) -> list[Route]:
    views, files = services.views, services.results
    of_pair = pair_headlines(files, views.pairs[views.default_pair].models)
    headline = of_pair[0] if of_pair else any_headline(files)
    leading = [each.results for each in of_pair or filter(None, [headline])]
    ordered = [*leading, *(each for each in files if each not in leading)]
    sections = [ResultsSection.of(each) for each in ordered]

    def show(_: Call) -> Response:
        return page(
            "results/results",
            headline=headline,
            is_of_pair=bool(of_pair),
            sections=sections,
            paper_tables=PAPER_TABLES,
            cider_table=cider_table,
            full_table=full_table,
            ece_table=ece_table,
            caption_table=caption_table,
        )

    def part(call: Call) -> Response:
        number, at = whole_number(call.path["section"]), whole_number(call.path["at"])
        try:
            return _part(sections[number], number, call.path["part"], at)
        except IndexError:
            return Response(status_code=404)

    return [route("/results", show), route("/results/{section}/{part}/{at}", part)]


def _part(section: ResultsSection, number: int, name: str, at: int) -> Response:
    match name:
        case "curve":
            return _figure(section.curves[at].chart(shared_top(section.results)))
        case "diagram":
            return _figure(section.diagrams[at].chart())
        case "histogram":
            return _figure(section.diagrams[at].histogram())
        case "reliability":
            diagram = section.diagrams[at]
            return HTMLResponse(render("results/diagram", diagram=diagram, number=number, at=at))
    return Response(status_code=404)


def _figure(figure: go.Figure) -> Response:
    return Response(figure.to_json(), media_type="application/json")
