"""A study's records as arrays, one set for each measure and rater group."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import Integers
from qacap.study.protocol import GROUPS, NONE, Group, Question, markable_words
from qacap.study.snapshot import WHOLE_ITEM, FrozenCaption, Records
from qacap.study.statistics.jackknife import Sample, number
from qacap.study.statistics.measures import CHOICES, TOTAL, is_edit, measures_of, weights_of
from qacap.study.statistics.scores import predictors_of

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class _Rows:
    """Systems are counted in the study's order. Only a pair has a rival, which is the later one."""

    photos: Integers
    conditions: Integers
    systems: Integers
    rivals: Integers

    def __len__(self) -> int:
        return len(self.photos)

    def where(self, chosen: Flags) -> Self:
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def take(self, rows: Integers) -> Self:
        return type(self)(*(getattr(self, each.name).take(rows, axis=0) for each in fields(self)))


@dataclass(frozen=True, eq=False)
class Items(_Rows):
    """All of a study's items, rated or not."""

    identical: Flags


@dataclass(frozen=True, eq=False)
class Answers(_Rows):
    """They are quickest to resample when in order of photo, then rater."""

    values: Floats
    raters: Integers
    flagged: Flags
    swapped: Flags
    units: Integers
    """What raters may agree on: a pair, one wording of a caption for one view, or a word of it."""
    predictors: Floats
    """For a preference, the system's less its rival's."""

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.photos, self.raters)


@dataclass(frozen=True)
class Arrays:
    conditions: list[str]
    items: Items
    answers: dict[tuple[str, Group], Answers]


def as_arrays(records: Records) -> Arrays:
    captions = records.captions
    places = {caption.id: place for place, caption in enumerate(captions)}
    system_numbers = {system.name: place for place, system in enumerate(records.systems)}
    systems = np.array([system_numbers[each.system] for each in captions], dtype=np.int64)
    photos = number(each.view.photo.id for each in captions)
    conditions = number(each.view.condition for each in captions)
    wordings = number((each.view.id, each.shown) for each in captions)
    predictors = predictors_of(captions)

    sides = [(places[each.a.id], places[(each.b or each.a).id]) for each in records.items]
    a, b = np.array(sides, dtype=np.int64).reshape(-1, 2).T
    identical = np.array([each.identical for each in records.items], dtype=bool)
    items = Items(photos[a], conditions[a], systems[a], systems[b], identical)

    item_places = {item.id: place for place, item in enumerate(records.items)}
    rated = np.array([item_places[each.item.id] for each in records.ratings], dtype=np.int64)
    swapped = np.array([each.swapped for each in records.ratings], dtype=bool)
    raters = np.array([each.rater.id for each in records.ratings], dtype=np.int64)
    flagged = np.isin(raters, [each.id for each in records.raters if each.flagged])
    in_group = {
        group: np.isin(raters, [each.id for each in records.raters if each.group == group])
        for group in GROUPS
    }
    readings, answers = readings_of(records), {}
    for measure in measures_of(records.study.protocol):
        rating, caption, values, words = readings[measure.id]
        item, paired = rated[rating], measure.kind == "preference"
        units = item if paired else wordings[caption]
        everyone = Answers(
            photos[caption],
            conditions[caption],
            systems[caption],
            rivals=items.rivals[item],
            values=values,
            raters=raters[rating],
            flagged=flagged[rating],
            swapped=swapped[rating],
            units=units if words is None else units * (words.max(initial=0) + 1) + words,
            predictors=predictors[caption] - (predictors[b[item]] if paired else 0),
        )
        order = np.lexsort((everyone.raters, everyone.photos))
        for group, members in in_group.items():
            answers[measure.id, group] = everyone.take(order[members[rating[order]]])
    return Arrays(list(dict.fromkeys(each.view.condition for each in captions)), items, answers)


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
