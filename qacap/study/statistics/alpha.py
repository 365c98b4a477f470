"""Krippendorff's alpha, for a study's answers or for a table of ratings made with any tool.

Its time and memory grow with the ratings alone. The `krippendorff` package, which the tests compare
with, fills an array of items by values by values, and gives no interval.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from qacap.data.ratings import RatingColumns, read_ratings
from qacap.errors import QacapError
from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.ngrams import Integers
from qacap.study.statistics.jackknife import Sample, number, renumber, varies_enough

Level = Literal["nominal", "ordinal", "interval"]


@dataclass(frozen=True)
class Agreement:
    level: Level
    alpha: Estimate | None
    """None if no item was rated twice, or all such ratings are the same."""
    items: int
    """Those that were rated at least twice. No other counts."""


def agreement(
    values: Floats, items: Integers, photos: Integers, raters: Integers, level: Level
) -> Agreement:
    """A rater gives an item one value at most, and an item belongs to one photo."""
    items, sizes = renumber(items)
    paired, count = sizes[items] > 1, int((sizes > 1).sum())
    if len(np.unique(values[paired])) < 2:
        return Agreement(level, None, count)
    ratings = _Ratings(values[paired], items[paired], level)
    if not varies_enough(values[paired]):
        return Agreement(level, Estimate(ratings.alpha), count)
    sample = Sample(photos[paired], raters[paired])
    return Agreement(
        level, sample.correlation(ratings.alpha, ratings.alpha_without, of_pairs=True), count
    )


class _Ratings:
    """Alpha is 1 less the disagreement within items over that among all ratings."""

    def __init__(self, values: Floats, items: Integers, level: Level) -> None:
        self._kinds, counts = renumber(np.searchsorted(np.unique(values), values))
        # The ordinal distance is the interval distance between mid-ranks.
        places = (np.cumsum(counts) - counts / 2)[self._kinds] if level == "ordinal" else values
        self._places = None if level == "nominal" else (places - places.mean()) / places.std()
        self._items = items
        self._sizes = np.bincount(items)[items]
        self._all = np.arange(len(values))
        self._to_item = self._distances(self._all, items)
        self._to_all = self._distances(self._all, np.zeros_like(items))
        self._observed = (self._to_item / (self._sizes - 1)).sum()
        self.alpha = float(1 - (len(values) - 1) * self._observed / self._to_all.sum())

    def alpha_without(self, groups: Integers) -> Floats:
        """A group holds whole items, or one rating of each at most. Ranks stay as they are."""
        one_group_of_item = np.zeros(self._items.max() + 1, dtype=np.int64)
        one_group_of_item[self._items] = groups
        whole = _totals(self._items, groups != one_group_of_item[self._items]) == 0
        within = _totals(self._items, self._to_item)
        remaining = (within - 2 * self._to_item) / np.maximum(self._sizes - 2, 1)
        lost = np.where(
            whole, self._to_item / (self._sizes - 1), within / (self._sizes - 1) - remaining
        )
        observed = self._observed - np.bincount(groups, lost)

        # A rating whose only partner goes can no longer be paired, and goes too.
        couples = np.flatnonzero((self._sizes == 2) & ~whole)
        partners = (_totals(self._items, self._all) - self._all)[couples].astype(np.int64)
        gone, gone_with = np.append(self._all, partners), np.append(groups, groups[couples])
        lost = 2 * self._to_all[gone] - self._distances(gone, gone_with)
        expected = self._to_all.sum() - np.bincount(gone_with, lost)
        expected[np.isclose(expected / self._to_all.sum(), 0)] = np.nan
        left: Floats = 1 - (len(groups) - np.bincount(gone_with) - 1) * observed / expected
        return left

    def _distances(self, ratings: Integers, groups: Integers) -> Floats:
        """From each of `ratings`, the summed distance to the others in its group."""
        sizes = np.bincount(groups)[groups]
        if self._places is None:
            pairs = groups * (self._kinds.max() + 1) + self._kinds[ratings]
            pair, alike = renumber(pairs)
            return np.asarray(sizes - alike[pair], dtype=float)
        gaps = self._places[ratings] - _totals(groups, self._places[ratings]) / sizes
        distances: Floats = sizes * gaps**2 + _totals(groups, gaps**2)
        return distances


def _totals(groups: Integers, values: ArrayLike) -> Floats:
    """For each value, the sum over its group."""
    return np.asarray(np.bincount(groups, values)[groups], dtype=float)


@dataclass(frozen=True)
class AgreementSummary:
    """Alpha, the mean and the counts, for a whole table or for one group of its ratings."""

    alpha: Estimate | None
    mean: Estimate | None
    """None for nominal values."""
    ratings: int
    items: int
    paired_items: int
    raters: int


@dataclass(frozen=True)
class TableAgreement:
    """Agreement in a whole table, and in each of its groups."""

    whole: AgreementSummary
    groups: dict[str, AgreementSummary]
    numeric: bool


def table_agreement(file: Path, columns: RatingColumns, level: Level) -> TableAgreement:
    """Read a table of ratings, and measure how well its raters agree."""
    ratings = read_ratings(file, columns, need_numbers=level != "nominal")
    given = [rating.value for rating in ratings]
    values = np.array(number(given) if level == "nominal" else given, dtype=float)
    items = number(rating.item for rating in ratings)
    raters = number(rating.rater for rating in ratings)
    photos = number(rating.photo for rating in ratings) if columns.photo else items

    def summarise(chosen: Sequence[int]) -> AgreementSummary:
        found = agreement(values[chosen], items[chosen], photos[chosen], raters[chosen], level)
        sample = Sample(photos[chosen], raters[chosen])
        return AgreementSummary(
            alpha=found.alpha,
            mean=None if level == "nominal" else sample.mean(values[chosen]),
            ratings=len(chosen),
            items=len(np.unique(items[chosen])),
            paired_items=found.items,
            raters=len(np.unique(raters[chosen])),
        )

    whole = summarise(range(len(ratings)))
    if whole.alpha is None:
        cause = (
            "the items with two or more raters all got the same value"
            if whole.paired_items
            else f"no item has two raters. Check that {' and '.join(columns.item)} name the item"
        )
        raise QacapError(f"Alpha is undefined for {file}: {cause}.")
    members = defaultdict(list)
    if columns.group:
        for index, rating in enumerate(ratings):
            members[rating.group].append(index)
    return TableAgreement(
        whole,
        {name: summarise(members[name]) for name in sorted(members)},
        numeric=not any(isinstance(value, str) for value in given),
    )
