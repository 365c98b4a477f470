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

from qacap.caption import Caption, Request, Word
from qacap.files import short_hash
from qacap.models.cache import View
from qacap.models.naming import parse_model
from qacap.photos.opening import photo_hash
from qacap.safety.alt_text import is_copy, with_stand_in
from qacap.safety.policy import DEFAULT_POLICY, Policy

if TYPE_CHECKING:
    from qacap.engine import System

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


@dataclass(frozen=True)
class CaptionComparison:
    """Two models' captions of the same view."""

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
    def id(self) -> str:
        models = (answer.model for answer in self.answers)
        return "/".join([self.view_hash, *models, short_hash(self.context)])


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

    def sides(self, context: str = "") -> tuple[Side, Side]:
        """A single model is set against itself, without the context and with it."""
        first, second = self._models[0], self._models[-1]
        name = parse_model(first).name + WITHOUT_CONTEXT * (len(self._models) == 1)
        return Side(first, "", name), Side(second, context, parse_model(second).name)

    def answers(
        self, view: Image.Image, sides: Sequence[Side]
    ) -> Iterator[tuple[Side, ModelCaption]]:
        """Each side's caption as soon as it is written, and again once it has its verdict."""
        from qacap.engine import Engine

        systems = dict(zip(self._models, self.load(), strict=True))
        by_request = {(systems[side.model], side.context): side for side in sides}
        for row in Engine(self.load()).row_by_row(View(view), by_request):
            side = by_request[row.system, row.request.context]
            yield side, ModelCaption(side.name, row.system.fingerprint, row.caption)

    def compare(self, view: Image.Image, context: str = "") -> CaptionComparison:
        """Both answers at once, which two models give sooner than one after the other."""
        from qacap.engine import Engine

        sides = self.sides(context)
        if len(self._models) == 1:
            # In one batch, the longer prompt's padding would change the other's answer.
            answers = dict(self.answers(view, sides))
        else:
            rows = Engine(self.load()).rows([Request(view)])
            answers = {
                side: ModelCaption(side.name, row.system.fingerprint, row.caption)
                for side, row in zip(sides, rows, strict=True)
            }
        return CaptionComparison.of(photo_hash(view), sides, answers)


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
