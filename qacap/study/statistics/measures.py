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
    """One number for each answer to a question.

    A yes counts 1 and a no 0. A correction counts 1 if the rater changed a word. A `choice` counts
    1 if that choice was ticked, and `wrong_words` has a 1 or a 0 for every word. A `category` is
    which choice was made, on which raters can agree but which has no mean.
    """

    id: str
    text: str
    kind: Literal[
        "preference", "scale", "yes_no", "correction", "choice", "category", "wrong_words"
    ]
    level: Level = "nominal"
    bounds: tuple[float, float] = (0, 1)
    negligible: float = NEGLIGIBLE
    lower_is_better: bool = False
    label: str = ""
    """Of a choice, whose measure's id is QUESTION.CHOICE."""
    is_ordered: bool = True
    """Whether it is known which end is the better one."""

    @property
    def question(self) -> str:
        return self.id.partition(".")[0]

    @property
    def title(self) -> str:
        return self.id.replace("_", " ").replace(".", ": ").capitalize()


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
    elif question.kind in ("single_choice", "multiple_choice"):
        yield from _choice_measures(question)
    elif question.kind != "comment":
        marks_a_fault = question.kind in ("correction", "wrong_words") or question.right_if == "no"
        yield Measure(question.id, question.text, question.kind, lower_is_better=marks_a_fault)


def _choice_measures(question: Question) -> Iterator[Measure]:
    if question.kind == "single_choice":
        yield Measure(question.id, question.text, "category", is_ordered=False)
    for choice, label in question.labels.items():
        yield Measure(
            f"{question.id}.{choice}",
            question.text,
            "choice",
            label=label,
            is_ordered=choice == question.right_if,
        )


def weights_of(protocol: Protocol) -> dict[str, float]:
    return {question.id: question.weight for question in protocol.questions if question.weight}


def _words(text: str) -> list[str]:
    return re.findall(r"[-.]?\d+(?:[.,]\d+)*|\w+", text.casefold())
