"""The risk-coverage chart: how often a system is wrong, against how much it answers."""

from dataclasses import dataclass
from html import escape
from math import dist

import plotly.graph_objects as go

from qacap.evaluation.results import Results, Slice
from qacap.metrics.risk import Cut
from qacap.tables import Number, Table
from qacap.ui.shell.charts import line_chart

_TENTHS = range(1, 11)


@dataclass(frozen=True)
class RiskChart:
    """Each system is a point, where it stands. One that gives confidences also has a curve."""

    scored: Slice

    @property
    def curves(self) -> dict[str, list[Cut]]:
        found = self.scored.reliability.items()
        return {name: each.risk_coverage for name, each in found if each.risk_coverage}

    @property
    def points(self) -> dict[str, tuple[float, float]]:
        return {
            name: (scores["answered"].value / 100, scores["wrong"].value / 100)
            for name, scores in self.scored.scores.items()
            if "wrong" in scores
        }

    @property
    def finding(self) -> str:
        sentences = [
            f"With the best threshold for these questions, {name} could answer "
            f"{scores['coverage_at_20'].value:.0f}% of them with at most 20% of its answers wrong, "
            f"or {scores['coverage_at_10'].value:.0f}% with at most 10% wrong."
            for name, scores in self.scored.scores.items()
            if name in self.curves
        ]
        if self.points.keys() - self.curves.keys():
            sentences.append("A system that gives no confidence has a point, and no curve.")
        return " ".join(sentences)

    @property
    def table(self) -> Table:
        """The curves in figures. It has no rows if there is none."""

        def risk(cuts: list[Cut], coverage: float) -> Number:
            reaching = (100 * cut.error_rate for cut in cuts if cut.coverage >= coverage)
            return Number(next(reaching, None), note="never reached")

        rows = [
            [f"{tenth / 10:.0%}", *(risk(cuts, tenth / 10) for cuts in self.curves.values())]
            for tenth in (_TENTHS if self.curves else ())
        ]
        caption = f"Wrong answers in percent, by coverage: {self.scored.label}"
        return Table(caption, ["Questions answered", *self.curves], rows)

    def chart(self) -> go.Figure:
        lines = [
            {"name": escape(name), "mode": "lines"}
            | {"x": [cut.coverage for cut in cuts], "y": [cut.error_rate for cut in cuts]}
            for name, cuts in self.curves.items()
        ]
        figure = line_chart(
            lines,
            {"title": "Coverage: questions answered", "tickformat": ".0%", "range": [0, 1.02]},
            {"title": "Risk: answers that are wrong", "tickformat": ".0%", "rangemode": "tozero"},
        )
        markers = {name: line.marker for name, line in zip(self.curves, figure.data, strict=True)}
        named = [point for name, point in self.points.items() if name not in markers]
        for name, (coverage, risk) in self.points.items():
            # A name goes on the side away from the nearest other, and does not run over the axis.
            others = (each for each in named if each != (coverage, risk))
            nearest = min(others, key=lambda each: dist(each, (coverage, risk)), default=(0, 0))
            side = "top" if risk >= nearest[1] or risk < 0.05 else "bottom"
            figure.add_scatter(
                x=[coverage],
                y=[risk],
                name=escape(name),
                text=escape(name),
                mode="markers" if name in markers else "markers+text",
                marker=markers.get(name, {"color": "grey", "size": 10, "symbol": "x"}),
                textposition=f"{side} {'right' if coverage < 0.2 else 'center'}",
                cliponaxis=False,
                showlegend=False,
            )
        return figure.update_layout(showlegend=True)


def find_risk_charts(results: Results) -> list[RiskChart]:
    """One for each noise under which some question was answered."""
    charts = map(RiskChart, results.whole)
    return [each for each in charts if each.points or each.curves]
