"""Reliability diagrams and confidence histograms, each with its equal in words."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

import plotly.graph_objects as go

from qacap.evaluation.results import Reliability, Results, Slice
from qacap.files import write_atomically
from qacap.metrics.risk import BINS, Bin
from qacap.tables import Table
from qacap.ui.shell.charts import bar_chart, line_chart
from qacap.ui.shell.templating import render

KINDS = {"raw_words": "Words, raw", "words": "Words, calibrated", "captions": "Whole captions"}
# A point from fewer says more of chance than of the model. The table has them all.
_FEWEST_TO_PLOT = 5
_PERCENT = {"tickformat": ".0%", "range": [0, 1.03]}


@dataclass(frozen=True)
class Diagram:
    title: str
    bins: dict[str, list[Bin]]  # by system

    @property
    def finding(self) -> str:
        means = (
            f"{name} is {_mean(bins, 'confidence'):.0%} confident "
            f"and {_mean(bins, 'accuracy'):.0%} right"
            for name, bins in self.bins.items()
        )
        return f"On average, {'; '.join(means)}."

    def chart(self) -> go.Figure:
        lines = [
            {
                "name": escape(name),
                "x": [each.confidence for each in bins if each.count >= _FEWEST_TO_PLOT],
                "y": [each.accuracy for each in bins if each.count >= _FEWEST_TO_PLOT],
            }
            for name, bins in self.bins.items()
        ]
        figure = line_chart(
            lines, {"title": "Confidence", **_PERCENT}, {"title": "Right", **_PERCENT}
        )
        perfect = {"color": "grey", "dash": "dot", "width": 1}
        return figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=perfect)

    def histogram(self) -> go.Figure:
        middles = [(number + 0.5) / BINS for number in range(BINS)]
        bars = [
            {"name": escape(name), "x": middles, "y": [counts.get(n, 0) for n in range(BINS)]}
            for name, bins in self.bins.items()
            for counts in [{each.number: each.count for each in bins}]
        ]
        return bar_chart(bars, {"title": "Confidence", **_PERCENT}, {"title": "How many"})

    @property
    def table(self) -> Table:
        cells = [
            {each.number: f"{each.accuracy:.0%} of {each.count:,}" for each in bins}
            for bins in self.bins.values()
        ]
        rows = [
            [f"{at / BINS:.0%} to {(at + 1) / BINS:.0%}", *(each.get(at, "none") for each in cells)]
            for at in sorted({number for each in cells for number in each})
        ]
        return Table(f"Share right. {self.title}", ["Confidence", *self.bins], rows)


def find_diagrams(results: Results) -> list[Diagram]:
    diagrams = (_diagram(each, kind) for each in results.slices for kind in KINDS)
    return [diagram for diagram in diagrams if diagram.bins]


def write_charts(results: Results, file: Path) -> None:
    """One page that needs no network."""
    page = render("results/reliability_page", results=results, diagrams=find_diagrams(results))
    write_atomically(file, page.encode())


def _diagram(each: Slice, kind: str) -> Diagram:
    found = {name: _bins(reliability, kind) for name, reliability in each.reliability.items()}
    counted = "Best answers" if each.declining else KINDS[kind]
    title = f"{counted}: {each.label} ({each.photos:,} photos)"
    return Diagram(title, {name: bins for name, bins in found.items() if bins})


def _bins(reliability: Reliability, kind: str) -> list[Bin] | None:
    if kind == "captions":
        return reliability.captions.bins if reliability.captions else None
    return reliability.words if kind == "words" else reliability.raw_words


def _mean(bins: list[Bin], figure: str) -> float:
    total = sum(each.count * float(getattr(each, figure)) for each in bins)
    return total / sum(each.count for each in bins)
