"""The results page: what `qacap evaluate` wrote, beside the paper's figures.

Its text comes whole with the page. Each chart is fetched when it scrolls into view.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import plotly.graph_objects as go
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from qacap.evaluation.explorer import ExploredResults, find_explorable
from qacap.evaluation.report import (
    all_tables,
    confidence_tables,
    finding_tables,
    full_table,
    main_table,
)
from qacap.evaluation.results import Results
from qacap.tables import Table
from qacap.ui.pages.results.curves import Curve, find_curves, shared_top
from qacap.ui.pages.results.headline import any_headline, pair_headlines
from qacap.ui.pages.results.paper import PAPER_TABLES
from qacap.ui.pages.results.reliability import Diagram, find_diagrams
from qacap.ui.pages.results.risk import RiskChart, find_risk_charts
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, whole_number
from qacap.ui.shell.templating import render


@dataclass(frozen=True)
class ResultsSection:
    """One result file, with the charts that can be drawn from it."""

    results: Results
    curves: Sequence[Curve]
    diagrams: Sequence[Diagram]
    risks: Sequence[RiskChart]
    explorer_key: str | None  # None if the file has no rows beside it

    @classmethod
    def of(cls, results: Results, explorable: Sequence[ExploredResults]) -> Self:
        key = next((each.key for each in explorable if each.results == results), None)
        return cls(
            results, find_curves(results), find_diagrams(results), find_risk_charts(results), key
        )

    @property
    def tables(self) -> list[Table]:
        """Every table that the section shows."""
        paper = [PAPER_TABLES[self.results.paper_table]] if self.results.paper_table else []
        of_charts = [each.table for each in self.diagrams] + [each.table for each in self.risks]
        return [*all_tables(self.results), *paper, *of_charts]


def routes(services: Services) -> list[Route]:
    views, files = services.views, services.results
    of_pair = pair_headlines(files, views.pairs[views.default_pair].models)
    headline = of_pair[0] if of_pair else any_headline(files)
    leading = [each.results for each in of_pair or filter(None, [headline])]
    rest = sorted(
        (each for each in files if each not in leading), key=lambda e: e.task == "captions"
    )
    explorable = find_explorable(services.results_folder)
    sections = [ResultsSection.of(each, explorable) for each in [*leading, *rest]]

    def show(_: Call) -> Response:
        return page(
            "results/results",
            headline=headline,
            is_of_pair=bool(of_pair),
            sections=sections,
            main_scores={each.headline for each in files},
            paper_tables=PAPER_TABLES,
            main_table=main_table,
            full_table=full_table,
            finding_tables=finding_tables,
            confidence_tables=confidence_tables,
        )

    def part(call: Call) -> Response:
        number, at = whole_number(call.path["section"]), whole_number(call.path["at"])
        try:
            return _part(sections[number], number, call.path["part"], at)
        except IndexError:
            return Response(status_code=404)

    def download(call: Call) -> Response:
        number = whole_number(call.path["section"])
        tables = sections[number].tables if number < len(sections) else []
        return _download(tables, call.path["name"])

    return [
        services.results_route("/results", show),
        services.results_route("/results/{section}/tables/{name}", download),
        services.results_route("/results/{section}/{part}/{at}", part),
    ]


def _part(section: ResultsSection, number: int, name: str, at: int) -> Response:
    match name:
        case "curve":
            return _figure(section.curves[at].chart(shared_top(section.results)))
        case "risk":
            return _figure(section.risks[at].chart())
        case "diagram":
            return _figure(section.diagrams[at].chart())
        case "histogram":
            return _figure(section.diagrams[at].histogram())
        case "reliability":
            diagram = section.diagrams[at]
            return HTMLResponse(render("results/diagram", diagram=diagram, number=number, at=at))
    return Response(status_code=404)


def _download(tables: Sequence[Table], name: str) -> Response:
    """The table with this file name, which ends in .csv or .tex."""
    stem, _, suffix = name.rpartition(".")
    table = next((each for each in tables if each.file_stem == stem), None)
    if table is None or suffix not in ("csv", "tex"):
        return Response(status_code=404)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    if suffix == "csv":
        return Response(table.as_csv(), headers=headers, media_type="text/csv")
    return Response(table.as_latex(), headers=headers, media_type="text/x-tex")


def _figure(figure: go.Figure) -> Response:
    return Response(figure.to_json(), media_type="application/json")
