"""Stored answers as numbers, a column at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import Integers
from qacap.study.protocol import NONE, Question, markable_words
from qacap.study.snapshot import WHOLE_ITEM, FrozenCaption, Records
from qacap.study.statistics.measures import CHOICES, TOTAL, is_edit, weights_of


class Readings(NamedTuple):
    """Ratings and captions are given by their places in the records."""

    ratings: Integers
    captions: Integers
    values: Floats
    words: Integers | None = None
    """Where there is a value for each word, the word's place in its caption."""


def readings_of(records: Records) -> dict[str, Readings]:
    """For each measure. A preference is its place in `CHOICES`, with the item's first caption."""
    readings = dict(_of_questions(records))
    if weights := weights_of(records.study.protocol):
        parts = [
            readings[name]._replace(values=w * readings[name].values) for name, w in weights.items()
        ]
        readings[TOTAL] = _totals(parts, len(records.captions))
    return readings


def _of_questions(records: Records) -> Iterator[tuple[str, Readings]]:
    rows: NDArray[np.object_] = np.array(records.answers.rows, dtype=object).reshape(-1, 4)
    if omitted := [each.id for each in records.omitted_ratings]:
        rows = rows[~np.isin(rows[:, 0].astype(np.int64), omitted)]
    rating_ids, questions, caption_ids, stored = rows.T
    # Records are in the order of their ids.
    ratings = np.searchsorted([each.id for each in records.ratings], rating_ids.astype(np.int64))
    first_captions = np.array([each.item.a.id for each in records.ratings], dtype=np.int64)
    about = caption_ids.astype(np.int64)
    about = np.where(about == WHOLE_ITEM, first_captions[ratings], about)
    captions = np.searchsorted([each.id for each in records.captions], about)

    for question in records.study.protocol.questions:
        if question.kind == "comment":
            continue
        asked = np.flatnonzero(questions == question.id)
        shown = (records.captions[place] for place in captions[asked])
        if question.kind == "wrong_words":
            counts = np.array([len(markable_words(each.shown)) for each in shown], dtype=np.int64)
            yield question.id, _of_words(ratings[asked], captions[asked], stored[asked], counts)
            continue
        for name, values in _numbers(question, stored[asked].tolist(), shown):
            yield name, Readings(ratings[asked], captions[asked], np.array(values, dtype=float))


def _numbers(
    question: Question, values: list[Any], shown: Iterable[FrozenCaption]
) -> Iterator[tuple[str, Sequence[float]]]:
    """Each of a question's measures, with a number for each of the stored `values`."""
    if question.kind == "preference":
        yield question.id, list(map(CHOICES.index, values))
    elif question.kind == "correction":
        yield question.id, list(map(is_edit, values, shown))
    elif choices := list(question.labels):
        if question.kind == "single_choice":
            yield question.id, list(map(choices.index, values))
        ticked = [each.split() for each in values]
        for choice in choices:
            yield f"{question.id}.{choice}", [choice in each for each in ticked]
    else:
        yield question.id, values


def _of_words(
    ratings: Integers, captions: Integers, marks: Iterable[str], counts: Integers
) -> Readings:
    starts = np.cumsum(counts) - counts
    values = np.zeros(counts.sum())
    for start, marked in zip(starts, marks, strict=True):
        values[[start + int(place) - 1 for place in marked.split() if place != NONE]] = 1
    places = np.arange(len(values)) - starts.repeat(counts)
    return Readings(ratings.repeat(counts), captions.repeat(counts), values, places)


def _totals(parts: list[Readings], caption_count: int) -> Readings:
    """Where a rating has every part for a caption."""
    ratings, captions, values = map(np.concatenate, zip(*(each[:3] for each in parts), strict=True))
    _, first, sheets, sizes = np.unique(
        ratings * caption_count + captions,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    whole = sizes == len(parts)
    # Rounded, so that equal totals compare as equal.
    totals = np.bincount(sheets, values)[whole].round(9)
    return Readings(ratings[first[whole]], captions[first[whole]], totals)
