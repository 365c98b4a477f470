"""Two captioners on one view of a photo."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from string import punctuation
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.caption import UNANSWERABLE, Caption, Request, Word
from qacap.files import short_hash
from qacap.models.cache import View
from qacap.models.loading import takes_questions
from qacap.models.naming import parse_model
from qacap.photos.opening import photo_hash
from qacap.safety.alt_text import is_copy, with_stand_in
from qacap.safety.policy import DEFAULT_POLICY, Policy

if TYPE_CHECKING:
    from qacap.engine import Row, System

WITHOUT_CONTEXT = " without context"
_PLACES = (
    ("upper left", "top", "upper right"),
    ("left", "centre", "right"),
    ("lower left", "bottom", "lower right"),
)


@dataclass(frozen=True)
class ModelCaption:
    """A caption, with the name and fingerprint of the model that wrote it."""

    model: str
    fingerprint: str
    caption: Caption


@dataclass(frozen=True)
class Side:
    """One half of a comparison. Two that differ only in their names get the same answer."""

    model: str
    context: str
    name: str = field(default="", compare=False)
    question: str = ""


@dataclass(frozen=True)
class CaptionComparison:
    """Two models' captions of the same view, or their answers to one question about it."""

    view_hash: str
    answers: tuple[ModelCaption, ModelCaption]
    context: str = ""  # the page's text, if the second answer was given it

    @classmethod
    def of(
        cls, view_hash: str, sides: tuple[Side, Side], answers: Mapping[Side, ModelCaption]
    ) -> Self:
        """A copy of the context has the very answer beside it as its stand-in."""
        first, second = (replace(answers[side], model=side.name) for side in sides)
        if is_copy(second.caption, context := sides[1].context):
            second = replace(second, caption=with_stand_in(second.caption, first.caption))
        return cls(view_hash, (first, second), context)

    @property
    def by_name(self) -> dict[str, ModelCaption]:
        return {answer.model: answer for answer in self.answers}

    @property
    def question(self) -> str:
        return self.answers[0].caption.question

    @property
    def id(self) -> str:
        models = (answer.model for answer in self.answers)
        return "/".join([self.view_hash, *models, short_hash(self.context + self.question)])


class Comparer:
    """Loads its models when first needed. For use from one thread."""

    def __init__(self, models: Sequence[str], policy: Policy = DEFAULT_POLICY) -> None:
        self._models, self._policy = models, policy
        self._systems: list[System] = []

    @property
    def is_loaded(self) -> bool:
        return bool(self._systems)

    def load(self) -> "list[System]":
        from qacap.engine import System

        if not self._systems:
            self._systems = [System(model, self._policy).load() for model in self._models]
        return self._systems

    def load_for_questions(self) -> None:
        """Load the models, and the sides of them that answer questions."""
        for system in self.load():
            if takes_questions(system.model):
                system.for_questions.load()

    def sides(self, context: str = "", question: str = "") -> tuple[Side, Side]:
        """A single model is set against itself, without the context and with it."""
        first, second = self._models[0], self._models[-1]
        name = parse_model(first).name + WITHOUT_CONTEXT * (len(self._models) == 1)
        return (
            Side(first, "", name, question),
            Side(second, context, parse_model(second).name, question),
        )

    def answers(self, view: View, sides: Sequence[Side]) -> Iterator[tuple[Side, ModelCaption]]:
        """Each side's caption as soon as it is written, and again once it has its verdict.

        The answer to a question comes only once it is checked, since it may be withheld.
        """
        from qacap.engine import Engine

        # One engine for both, so that the second's encoder runs while the print is read.
        engine = Engine(dict.fromkeys(self._system(side) for side in sides if not side.question))
        for side in sides:
            if side.question:
                yield from self._together(view, [side]).items()
            else:
                rows = engine.row_by_row(view, [(self._system(side), side.context)])
                yield from ((side, _named(side, row)) for row in rows)

    def both_answers(self, view: View, sides: tuple[Side, Side]) -> dict[Side, ModelCaption]:
        """Two models give theirs sooner together than one after the other."""
        if len(self._models) == 1:
            # In one batch, the longer prompt's padding would change the other's answer.
            return dict(self.answers(view, sides))
        return self._together(view, sides)

    def compare(self, photo: Image.Image, context: str = "") -> CaptionComparison:
        sides = self.sides(context)
        return CaptionComparison.of(photo_hash(photo), sides, self.both_answers(View(photo), sides))

    def _together(self, view: View, sides: Sequence[Side]) -> dict[Side, ModelCaption]:
        from qacap.engine import Engine

        request = Request(view.photo, question=sides[0].question)
        (rows,) = Engine(map(self._system, sides)).rows_of([(request, view)])
        return {side: _named(side, row) for side, row in zip(sides, rows, strict=True)}

    def _system(self, side: Side) -> "System":
        system = self.load()[self._models.index(side.model)]
        return system.for_questions if side.question else system


def _named(side: Side, row: "Row") -> ModelCaption:
    return ModelCaption(side.name, row.system.fingerprint, row.caption)


def is_withheld_answer(caption: Caption) -> bool:
    return bool(caption.question) and caption.text == UNANSWERABLE


def as_told(caption: Caption) -> str:
    """A caption's text, or an answer's as a person would say it."""
    return "I can’t tell." if is_withheld_answer(caption) else caption.text


def best_guess(caption: Caption) -> Caption:
    """What the model would have said, with its own confidence, even if that was withheld."""
    nothing = replace(caption, confidence=None, raw_confidence=None)
    return caption.guess or (nothing if is_withheld_answer(caption) else caption)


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


def words_it_read(word: Word, context: str) -> list[str]:
    """The three words of the context that had most attention while `word` was chosen."""
    shares: dict[str, float] = defaultdict(float)
    for read, share in zip(context.split(), word.context_attention, strict=False):
        shares[read.strip(punctuation) or read] += share
    return sorted(shares, key=shares.__getitem__, reverse=True)[:3]


def where_it_looked(attention: NDArray[np.float32]) -> str:
    """A heatmap in words, from the ninth of the photo that holds most of it."""
    rows, columns = attention.shape
    ninths = np.kron(attention, np.ones((3, 3)) / 9).reshape(3, rows, 3, columns).sum(axis=(1, 3))
    if ninths.max() < 0.25:
        return "spread across the photo"
    row, column = divmod(int(ninths.argmax()), 3)
    return f"{'mostly' if ninths.max() >= 0.5 else 'partly'} {_PLACES[row][column]}"
