"""A study's records as arrays, one set for each measure and rater group."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import Integers
from qacap.study.protocol import GROUPS, Group
from qacap.study.snapshot import Records
from qacap.study.statistics.jackknife import Sample
from qacap.study.statistics.measures import measures_of
from qacap.study.statistics.numbering import number
from qacap.study.statistics.predictors import predictors_of
from qacap.study.statistics.readings import readings_of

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
