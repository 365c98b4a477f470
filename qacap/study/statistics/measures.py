"""The numbers that a protocol's questions yield."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from qacap.study.protocol import Protocol, Question
from qacap.study.snapshot import FrozenCaption
from qacap.study.statistics.alpha import Level

TOTAL = "total score"
"""No question's id has a space."""
CHOICES = ("a", "b", "tie", "both_bad")
NEGLIGIBLE = 0.05
"""A gap of less than this share of a scale is not worth finding: 55:45 in votes."""


@dataclass(frozen=True)
class Measure:
    """A yes counts 1 and a no 0. A correction counts 1 if the rater changed a word."""

    id: str
    text: str
    kind: Literal["preference", "scale", "yes_no", "correction"]
    level: Level = "nominal"
    bounds: tuple[float, float] = (0, 1)
    negligible: float = NEGLIGIBLE
    lower_is_better: bool = False

    @property
    def title(self) -> str:
        return self.id.replace("_", " ").capitalize()


def measures_of(protocol: Protocol) -> list[Measure]:
    measures = [measure for question in protocol.questions for measure in _measure(question)]
    if weights := weights_of(protocol):
        parts = [each for each in measures if each.id in weights]
        ends = [sorted(weights[each.id] * end for end in each.bounds) for each in parts]
        least, most = map(sum, zip(*ends, strict=True))
        text = " + ".join(
            name if weight == 1 else f"{weight:g} \N{MULTIPLICATION SIGN} {name}"
            for name, weight in weights.items()
        )
        # Rare penalties stretch a total's range far past the scores that are really given.
        negligible = min(max(each.negligible for each in parts), NEGLIGIBLE * (most - least))
        measures.insert(0, Measure(TOTAL, text, "scale", "interval", (least, most), negligible))
    return measures


def is_edit(correction: str, caption: FrozenCaption) -> bool:
    """A change of case or punctuation is no edit, but one from 5 to .5 is."""
    return correction != caption.shown and _words(correction) != _words(caption.shown)


def _measure(question: Question) -> Iterator[Measure]:
    if question.kind == "scale":
        values = [option.value for option in question.options]
        bounds, negligible = (min(values), max(values)), NEGLIGIBLE * (max(values) - min(values))
        yield Measure(question.id, question.text, "scale", question.level, bounds, negligible)
    elif question.kind != "comment":
        marks_a_fault = question.kind == "correction" or question.right_if == "no"
        yield Measure(question.id, question.text, question.kind, lower_is_better=marks_a_fault)


def weights_of(protocol: Protocol) -> dict[str, float]:
    return {question.id: question.weight for question in protocol.questions if question.weight}


def _words(text: str) -> list[str]:
    return re.findall(r"[-.]?\d+(?:[.,]\d+)*|\w+", text.casefold())
