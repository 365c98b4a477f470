"""The words that raters marked, caption by caption."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qacap.study.protocol import markable_words
from qacap.study.snapshot import FrozenCaption
from qacap.study.statistics.arrays import Answers
from qacap.study.statistics.jackknife import paired

_COMMONEST_KEPT = 10
_AROUND_A_WORD = ".,;:!?\"'()\N{IDEOGRAPHIC FULL STOP}"


@dataclass(frozen=True)
class MarkedCaption:
    photo: str
    condition: str
    system: str
    caption: str
    raters: int
    """Those who were asked."""
    words: list[tuple[str, int]]
    """Each word in order, with how many of them marked it."""
    question: str


@dataclass(frozen=True)
class CommonWord:
    word: str
    marks: int
    captions: int


@dataclass(frozen=True)
class Marks:
    captions: list[MarkedCaption]
    """Those with any mark. The worst is the one with the most marks for each of its raters."""
    commonest: dict[str, list[CommonWord]]
    """By system."""


def marks_of(answers: Answers, captions: Sequence[FrozenCaption]) -> Marks:
    """`answers` has a 1 or a 0 for every word that a rater was shown."""
    # A rater who meets one caption in several pairs counts once.
    asked = answers.take(np.unique(paired(answers.captions, answers.raters), return_index=True)[1])
    raters = np.bincount(asked.captions)
    ticked = answers.where(answers.values > 0)
    ticks = {*zip(ticked.captions.tolist(), ticked.words.tolist(), ticked.raters, strict=True)}
    counts = Counter((caption, word) for caption, word, _ in ticks)
    marked = [
        MarkedCaption(
            caption.view.photo.file,
            caption.view.condition,
            caption.system,
            caption.shown,
            int(raters[place]),
            [(word, counts[place, at]) for at, word in enumerate(markable_words(caption.shown))],
            caption.view.photo.question,
        )
        for place in np.unique(ticked.captions).tolist()
        for caption in [captions[place]]
    ]
    marked.sort(key=lambda each: (-sum(n for _, n in each.words) / each.raters, -each.raters))
    return Marks(marked, _commonest(marked))


def _commonest(marked: Sequence[MarkedCaption]) -> dict[str, list[CommonWord]]:
    marks: dict[str, Counter[str]] = defaultdict(Counter)
    captions: dict[str, Counter[str]] = defaultdict(Counter)
    for each in marked:
        words = [(word.strip(_AROUND_A_WORD).lower() or word, n) for word, n in each.words if n]
        for word, count in words:
            marks[each.system][word] += count
        captions[each.system].update({word for word, _ in words})
    return {
        system: [
            CommonWord(word, count, captions[system][word])
            for word, count in counts.most_common(_COMMONEST_KEPT)
        ]
        for system, counts in sorted(marks.items())
    }
