"""The noise sweep's chart, table and one-sentence finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import wrap

import plotly.graph_objects as go

from qacap.caption import Caption
from qacap.compare import CaptionComparison, as_told, best_guess, is_withheld_answer
from qacap.photos.noise import Distortion
from qacap.ui.captioning.choices import ANY_SEVERITY, has_severity
from qacap.ui.shell.charts import line_chart
from qacap.ui.shell.labels import NOISE_LABELS, model_label, percent


@dataclass(frozen=True)
class SweepStep:
    distortion: Distortion | None
    comparison: CaptionComparison

    @property
    def label(self) -> str:
        if self.distortion is None:
            return "No noise"
        kind, severity = self.distortion.kind, self.distortion.severity
        return f"{severity:g}" if has_severity(kind) else NOISE_LABELS[kind]


def severities(kind: str) -> tuple[float, ...]:
    return (0, 0.25, 0.5, 0.75, 1) if has_severity(kind) else (ANY_SEVERITY,)


def chart(kind: str, steps: Sequence[SweepStep]) -> go.Figure:
    lines = [
        {
            "name": escape(model_label(answers[0].model)),
            "x": [step.label for step in steps],
            "y": [best_guess(answer.caption).confidence for answer in answers],
            "text": [_hover_text(answer.caption) for answer in answers],
            "hovertemplate": "%{y:.0%}: %{text}",
        }
        for answers in zip(*(step.comparison.answers for step in steps), strict=True)
    ]
    across = {"title": f"{NOISE_LABELS[kind]}: severity", "type": "category"}
    return line_chart(lines, across, {"title": "Confidence", "range": [0, 1], "tickformat": ".0%"})


def finding(steps: Sequence[SweepStep]) -> str:
    first, last = steps[0].comparison, steps[-1].comparison
    changes = [
        f"{model_label(clean.model)} {_change(clean.caption, worst.caption)}"
        for clean, worst in zip(first.answers, last.answers, strict=True)
    ]
    end = f"severity {steps[-1].label}" if len(steps) > 2 else steps[-1].label.lower()
    return f"From no noise to {end}, {'; '.join(changes)}."


def _change(clean: Caption, worst: Caption) -> str:
    if is_withheld_answer(clean) and is_withheld_answer(worst):
        return "cannot tell at either end"
    if is_withheld_answer(clean) or is_withheld_answer(worst):
        before, after = (as_told(each).rstrip(".") for each in (clean, worst))
        return f"goes from “{before}” to “{after}”"
    return (
        f"goes from {percent(clean.confidence)} to {percent(worst.confidence)} confidence and "
        f"{'keeps' if clean.text == worst.text else 'changes'} "
        f"its {'answer' if clean.question else 'caption'}"
    )


def _hover_text(caption: Caption) -> str:
    text = f"{caption.guess.text} (not told)" if caption.guess else as_told(caption)
    return "<br>".join(escape(line, quote=False) for line in wrap(text, 36))
