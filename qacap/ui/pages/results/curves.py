"""Robustness curves: the main score as one noise grows harsher."""

from collections import defaultdict
from dataclasses import dataclass
from html import escape

import plotly.graph_objects as go

from qacap.evaluation.results import Results, Scores, Slice
from qacap.metrics.titles import TITLES
from qacap.ui.shell.charts import line_chart
from qacap.ui.shell.labels import NOISE_LABELS


@dataclass(frozen=True)
class Curve:
    kind: str
    points: dict[str, Slice]  # by severity, from mild to harsh
    score: str

    @property
    def finding(self) -> str:
        (first, mildest), *_, (last, harshest) = self.points.items()

        def said(scores: Scores) -> str:
            answered = scores.get("answered") if self.score == "accuracy" else None
            beside = f" ({answered.value:.0f}% answered)" if answered else ""
            return f"{scores[self.score].value:.0f}{beside}"

        changes = "; ".join(
            f"{name} goes from {said(scores)} to {said(harshest.scores[name])}"
            for name, scores in mildest.scores.items()
        )
        start = f"severity {first}" if mildest.noise else "no noise"
        return f"From {start} to severity {last}: {changes}."

    def chart(self, top: float) -> go.Figure:
        lines = []
        for name in next(iter(self.points.values())).scores:
            scores = [each.scores[name][self.score] for each in self.points.values()]
            bars = {
                "array": [score.reach[1] for score in scores],
                "arrayminus": [score.reach[0] for score in scores],
                "thickness": 1,
            }
            heights = [score.value for score in scores]
            lines.append({"name": escape(name), "x": [*self.points], "y": heights, "error_y": bars})
        across = {"title": f"{NOISE_LABELS[self.kind]}: severity", "type": "category"}
        return line_chart(lines, across, {"title": TITLES[self.score], "range": [0, top]})


def find_curves(results: Results) -> list[Curve]:
    """One for each noise that was scored at a set severity, with something to set it against."""
    clean = next(({"None": each} for each in results.whole if each.noise is None), {})
    by_kind: dict[str, dict[float, Slice]] = defaultdict(dict)
    for each in results.whole:
        if each.noise and each.noise.severity is not None:
            by_kind[each.noise.kind][each.noise.severity] = each
    curves = (
        Curve(
            kind,
            clean | {f"{severity:g}": slices[severity] for severity in sorted(slices)},
            results.headline,
        )
        for kind, slices in by_kind.items()
    )
    return [curve for curve in curves if len(curve.points) > 1]


def shared_top(results: Results) -> float:
    """One scale for all of a file's curves, so that they can be compared."""
    return 1.05 * max(
        s[results.headline].high or 0 for each in results.slices for s in each.scores.values()
    )
