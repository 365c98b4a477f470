"""A study's records as arrays, one set for each measure and rater group."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import Integers
from qacap.study.analysis.jackknife import Sample
from qacap.study.analysis.measures import measures_of, reader
from qacap.study.analysis.numbering import number
from qacap.study.analysis.predictors import predictors_of
from qacap.study.protocol import Group
from qacap.study.records import Records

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

    def where(self, chosen: Flags | Integers) -> Self:
        rows = np.arange(len(self))[chosen]
        return type(self)(**{name: each.take(rows, axis=0) for name, each in vars(self).items()})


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
    """What raters may agree on: a pair, or one wording of a caption for one view."""
    predictors: Floats
    """For a preference, the system's less its rival's."""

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
    facts = [
        (item_places[each.item.id], each.rater.id, each.rater.flagged, each.swapped)
        for each in records.ratings
    ]
    of_rating = np.array(facts, dtype=np.int64).reshape(-1, 4)
    kinds = {measure.id: measure.kind for measure in measures_of(records.study.protocol)}
    answers = {}
    for (measure, group), rows in _readings(records, places).items():
        rating, caption = rows[:, :2].astype(np.int64).T
        item, raters, flagged, swapped = of_rating[rating].T
        paired = kinds[measure] == "preference"
        answers[measure, group] = Answers(
            photos[caption],
            conditions[caption],
            systems[caption],
            rivals=items.rivals[item],
            values=rows[:, 2],
            raters=raters,
            flagged=flagged > 0,
            swapped=swapped > 0,
            units=item if paired else wordings[caption],
            predictors=predictors[caption] - (predictors[b[item]] if paired else 0),
        ).where(np.lexsort((raters, photos[caption])))
    return Arrays(list(dict.fromkeys(each.view.condition for each in captions)), items, answers)


def _readings(records: Records, places: dict[int, int]) -> dict[tuple[str, Group], Floats]:
    """Rows of a rating's place, a caption's place and a value."""
    read = reader(records.study.protocol)
    flat: dict[tuple[str, Group], list[float]] = defaultdict(list)
    for place, rating in enumerate(records.ratings):
        group = rating.rater.group
        for measure, caption, value in read(rating):
            flat[measure, group] += place, places[caption.id], value
    return {key: np.array(rows, dtype=float).reshape(-1, 3) for key, rows in flat.items()}
