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
from qacap.study.statistics.jackknife import Sample, number, paired
from qacap.study.statistics.measures import CHOICES, TOTAL, is_edit, measures_of, weights_of

Flags = NDArray[np.bool_]
_POINTS = np.array([{"a": 1, "b": 0}.get(choice, 0.5) for choice in CHOICES])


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
    captions: Integers
    """By their places in the records."""
    rival_captions: Integers
    """Only a preference has another caption here."""
    words: Integers
    """Where there is a value for each word, the word's place in its caption."""

    @property
    def points(self) -> Floats:
        """What a preference gives the system. A tie, or "both bad", is half a win."""
        return _POINTS[self.values.astype(np.int64)]

    @property
    def judged(self) -> Integers:
        """A number for each caption, or for each pair in a preference."""
        return paired(self.captions, self.rival_captions)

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
    columns, answers = _columns_of(records), {}
    for measure in measures_of(records.study.protocol):
        rating, caption, values, words = columns[measure.id]
        item, is_vote = rated[rating], measure.kind == "preference"
        units = item if is_vote else wordings[caption]
        everyone = Answers(
            photos[caption],
            conditions[caption],
            systems[caption],
            rivals=items.rivals[item],
            values=values,
            raters=raters[rating],
            flagged=flagged[rating],
            swapped=swapped[rating],
            units=units if words is None else paired(units, words),
            captions=caption,
            rival_captions=b[item] if is_vote else caption,
            words=np.zeros_like(caption) if words is None else words,
        )
        order = np.lexsort((everyone.raters, everyone.photos))
        for group, members in in_group.items():
            answers[measure.id, group] = everyone.take(order[members[rating[order]]])
    return Arrays(list(dict.fromkeys(each.view.condition for each in captions)), items, answers)


class _Column(NamedTuple):
    """Ratings and captions are given by their places in the records."""

    ratings: Integers
    captions: Integers
    values: Floats
    words: Integers | None = None
    """Where there is a value for each word, the word's place in its caption."""


def _columns_of(records: Records) -> dict[str, _Column]:
    """For each measure. A preference is its place in `CHOICES`, with the item's first caption."""
    columns = dict(_of_questions(records))
    if weights := weights_of(records.study.protocol):
        parts = [
            columns[name]._replace(values=w * columns[name].values) for name, w in weights.items()
        ]
        columns[TOTAL] = _totals(parts, len(records.captions))
    return columns


def _of_questions(records: Records) -> Iterator[tuple[str, _Column]]:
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
            yield name, _Column(ratings[asked], captions[asked], np.array(values, dtype=float))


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
) -> _Column:
    starts = np.cumsum(counts) - counts
    values = np.zeros(counts.sum())
    for start, marked in zip(starts, marks, strict=True):
        values[[start + int(place) - 1 for place in marked.split() if place != NONE]] = 1
    places = np.arange(len(values)) - starts.repeat(counts)
    return _Column(ratings.repeat(counts), captions.repeat(counts), values, places)


def _totals(parts: list[_Column], caption_count: int) -> _Column:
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
    return _Column(ratings[first[whole]], captions[first[whole]], totals)
