"""The noise sweep's chart, table and one-sentence finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import wrap

import plotly.graph_objects as go

from qacap.compare import Comparison
from qacap.ui.markup import NOISE_LABELS, model_label, percent

# Each has 3:1 contrast on both themes. Dashes and markers tell them apart without colour.
_STYLES = (("#c2690a", "dash", "square"), ("#2f7fe0", "solid", "circle"))


@dataclass(frozen=True)
class SweepStep:
    severity: float | None
    comparison: Comparison

    @property
    def label(self) -> str:
        return "No noise" if self.severity is None else f"{self.severity:g}"


def severities(kind: str) -> tuple[float, ...]:
    return (1,) if kind == "flip" else (0, 0.25, 0.5, 0.75, 1)


def chart(kind: str, steps: Sequence[SweepStep]) -> go.Figure:
    figure = go.Figure()
    for side, (colour, dash, symbol) in enumerate(_STYLES):
        answers = [step.comparison.answers[side] for step in steps]
        figure.add_scatter(
            name=escape(model_label(answers[0].model)),
            x=[step.label for step in steps],
            y=[answer.caption.confidence for answer in answers],
            text=[
                "<br>".join(escape(line, quote=False) for line in wrap(answer.caption.text, 36))
                for answer in answers
            ],
            hovertemplate="%{y:.0%}: %{text}",
            mode="lines+markers",
            line={"color": colour, "dash": dash, "width": 3},
            marker={"symbol": symbol, "size": 10},
        )
    figure.update_layout(
        template="none",
        height=320,
        margin={"l": 60, "r": 10, "t": 30, "b": 55},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        legend={"orientation": "h", "y": 1.14},
        xaxis={"title": f"{NOISE_LABELS[kind]}: severity", "type": "category", "fixedrange": True},
        yaxis={"title": "Confidence", "range": [0, 1], "tickformat": ".0%", "fixedrange": True},
    )
    return figure


def finding(steps: Sequence[SweepStep]) -> str:
    changes = [
        f"{model_label(clean.model)} goes from {percent(clean.caption.confidence)} to "
        f"{percent(worst.caption.confidence)} confidence and "
        f"{'keeps' if clean.caption.text == worst.caption.text else 'changes'} its caption"
        for clean, worst in zip(
            steps[0].comparison.answers, steps[-1].comparison.answers, strict=True
        )
    ]
    return f"From no noise to severity {steps[-1].label}, {'; '.join(changes)}."
