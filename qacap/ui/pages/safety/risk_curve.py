"""The risk-coverage curve: its chart, table and one-sentence finding."""

from collections.abc import Sequence

import plotly.graph_objects as go

from qacap.metrics.risk import Cut, Outcome, risk_coverage
from qacap.safety.policy import Thresholds
from qacap.text_table import Table
from qacap.ui.shell.charts import line_chart


def chart(held_out: Sequence[Outcome], thresholds: Thresholds) -> go.Figure:
    cuts = risk_coverage(held_out)
    marks = {"Shown": thresholds.show_from, "Shown or hedged": thresholds.withhold_below}
    lines = [_line("Every threshold", cuts) | {"mode": "lines"}] + [
        _line(name, [cut]) | {"mode": "markers"}
        for name, threshold in marks.items()
        if (cut := _cut_at(cuts, threshold))
    ]
    percent = {"tickformat": ".0%", "rangemode": "tozero"}
    across = {"title": "Coverage: captions that are told", "range": [0, 1.03], **percent}
    return line_chart(lines, across, {"title": "Risk: wrong among those", **percent})


def finding(held_out: Sequence[Outcome], thresholds: Thresholds) -> str:
    cuts = risk_coverage(held_out)
    start = f"With nothing withheld, {cuts[-1].error_rate:.0%} of captions are wrong."
    cut = _cut_at(cuts, thresholds.withhold_below)
    if cut is None:
        return f"{start} At this threshold, every caption is withheld."
    return f"{start} Withholding {1 - cut.coverage:.0%} of them leaves {cut.error_rate:.0%} wrong."


def table(held_out: Sequence[Outcome]) -> Table:
    cuts = risk_coverage(held_out)
    rows = [
        [f"{tenths / 10:.0%}", f"{cut.coverage:.0%}", f"{cut.error_rate:.0%}"]
        for tenths in range(10)
        if (cut := _cut_at(cuts, tenths / 10))
    ]
    return Table("Risk and coverage", ["Withhold below", "Told", "Wrong among those"], rows)


def _cut_at(cuts: Sequence[Cut], threshold: float) -> Cut | None:
    return next((cut for cut in reversed(cuts) if cut.threshold >= threshold), None)


def _line(name: str, cuts: Sequence[Cut]) -> dict[str, object]:
    return {
        "name": name,
        "x": [cut.coverage for cut in cuts],
        "y": [cut.error_rate for cut in cuts],
        "text": [f"{cut.threshold:.0%}" for cut in cuts],
        "hovertemplate": "From %{text}: %{x:.0%} told, %{y:.0%} wrong<extra></extra>",
    }
