"""Two captioners on one view of a photo."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.caption import Caption
from qacap.files import short_hash
from qacap.images import photo_hash
from qacap.safety.policy import DEFAULT_POLICY, Policy

if TYPE_CHECKING:
    from qacap.safety.checked import CheckedCaptioner

_PLACES = (
    ("upper left", "top", "upper right"),
    ("left", "centre", "right"),
    ("lower left", "bottom", "lower right"),
)


@dataclass(frozen=True)
class Answer:
    model: str
    fingerprint: str
    caption: Caption


@dataclass(frozen=True)
class Comparison:
    view_hash: str
    answers: tuple[Answer, Answer]
    context: str = ""  # the page's text, if the second answer was given it

    @property
    def id(self) -> str:
        models = (answer.model for answer in self.answers)
        return "/".join([self.view_hash, *models, short_hash(self.context)])


class Comparer:
    """Loads its models when first needed. For use from one thread."""

    def __init__(self, models: Sequence[str], policy: Policy = DEFAULT_POLICY) -> None:
        self._models, self._policy = models, policy
        self._captioners: list[CheckedCaptioner] = []

    @property
    def is_loaded(self) -> bool:
        return bool(self._captioners)

    def load(self) -> "list[CheckedCaptioner]":
        from qacap.safety.checked import CheckedCaptioner

        if not self._captioners:
            self._captioners = [CheckedCaptioner(model, self._policy) for model in self._models]
        return self._captioners

    def compare(self, view: Image.Image) -> Comparison:
        from qacap.safety.checked import describe_checked

        captioners = self.load()
        (captions,) = describe_checked(captioners, [(view, [""])])
        first, second = (
            Answer(captioner.name, captioner.fingerprint, caption)
            for captioner, caption in zip(captioners, captions, strict=True)
        )
        return Comparison(photo_hash(view), (first, second))

    def compare_contexts(self, view: Image.Image, context: str) -> Comparison:
        """One model, without the context and with it."""
        from qacap.safety.checked import describe_checked

        (model,) = captioners = self.load()
        written = describe_checked(captioners, [(view, ["", context] if context else [""])])
        without = Answer(without_context(model.name), model.fingerprint, written[0][0])
        answers = without, Answer(model.name, model.fingerprint, written[-1][0])
        return Comparison(photo_hash(view), answers, context)


def without_context(model: str) -> str:
    return f"{model} without context"


def differing_words(first: Sequence[str], second: Sequence[str]) -> tuple[list[bool], list[bool]]:
    """For each word of two captions, whether it lacks a match in the other."""

    def bare(words: Sequence[str]) -> list[str]:
        # Only the ends are trimmed: "2.5" and "25" are different doses.
        return [re.sub(r"""^["'(]+|["').,;:!?]+$""", "", word).casefold() for word in words]

    in_first, in_second = [True] * len(first), [True] * len(second)
    matcher = SequenceMatcher(a=bare(first), b=bare(second), autojunk=False)
    for at_first, at_second, length in matcher.get_matching_blocks():
        in_first[at_first : at_first + length] = [False] * length
        in_second[at_second : at_second + length] = [False] * length
    return in_first, in_second


def where_it_looked(attention: NDArray[np.float32]) -> str:
    """A heatmap in words, from the ninth of the photo that holds most of it."""
    rows, columns = attention.shape
    ninths = np.kron(attention, np.ones((3, 3)) / 9).reshape(3, rows, 3, columns).sum(axis=(1, 3))
    if ninths.max() < 0.25:
        return "spread across the photo"
    row, column = divmod(int(ninths.argmax()), 3)
    return f"{'mostly' if ninths.max() >= 0.5 else 'partly'} {_PLACES[row][column]}"
