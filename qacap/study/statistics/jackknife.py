"""95% intervals that resample both photos and raters.

A figure is worked out again without each photo, without each rater, and without each meeting of a
photo and a rater. Both of the first two variances hold the noise of single answers, so the third is
subtracted (Cameron, Gelbach and Miller 2011). A bootstrap that draws photos and raters at once
counts that noise three times, so its intervals are too wide when raters are alike.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.ngrams import Integers

FEWEST_PHOTOS = 10
FEWEST_RATERS = 3
FEWEST_UNUSUAL = 20
NOBODY = -1
"""The rater of an automatic tie."""

_ROUNDING = 1e-9

Without = Callable[[Integers], Floats]
"""Given each answer's group, counted from 0, the figure without each group in turn."""


@dataclass(frozen=True)
class Spread:
    variance: float
    freedom: float

    @property
    def margin(self) -> float:
        """Half the width of a 95% interval."""
        return float(stdtrit(self.freedom, 0.975) * np.sqrt(self.variance))


class Sample:
    """The photo and the rater behind each of some answers."""

    def __init__(self, photos: Integers, raters: Integers, most_freedom: float = np.inf) -> None:
        self._most_freedom = max(most_freedom, 1)
        meetings = np.where(raters == NOBODY, NOBODY, photos * (raters.max() + 1) + raters)
        self._groupings = [_Grouping(labels) for labels in (photos, raters, meetings)]
        rated_photos = count_distinct(photos[raters != NOBODY])
        self._photos = self._groupings[0].count
        self._enough = rated_photos >= FEWEST_PHOTOS and self._groupings[1].count >= FEWEST_RATERS

    def spread(self, without: Without, of_pairs: bool = False) -> Spread | None:
        """None if there are too few photos or raters, or the figure hangs on a single one.

        If the figure is made `of_pairs` of raters, each pair is left out twice, and so the raters'
        variance means nothing until that of the meetings is subtracted.
        """
        if not self._enough:
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            photos, raters, meetings = (each.spread(without) for each in self._groupings)
        both = photos.variance + raters.variance - meetings.variance
        if not np.isfinite(both):
            return None
        # A second source cannot lessen the variance, so one that seems to is left out.
        larger = photos if of_pairs else max(photos, raters, key=lambda spread: spread.variance)
        if both <= larger.variance * (1 + _ROUNDING) + _ROUNDING**2:
            return Spread(larger.variance, min(larger.freedom, self._most_freedom))
        satterthwaite = both**2 / sum(each.variance**2 / each.freedom for each in (photos, raters))
        return Spread(both, min(max(satterthwaite, 1), self._most_freedom))

    def figure(self, value: float, without: Without) -> Estimate:
        """Student's interval. Answers that never vary say nothing of its width, and get none."""
        spread = self.spread(without)
        if spread is None or spread.margin < _ROUNDING:
            return Estimate(value)
        return Estimate(value, value - spread.margin, value + spread.margin)

    def mean(self, values: Floats, weights: Floats | None = None) -> Estimate:
        return self.figure(*_mean(values, weights))

    def bounded_mean(
        self, values: Floats, weights: Floats | None = None, bounds: tuple[float, float] = (0, 1)
    ) -> Estimate:
        return self.bounded(*_mean(values, weights), bounds)

    def bounded(self, value: float, without: Without, bounds: tuple[float, float]) -> Estimate:
        """Wilson's interval, for the number of independent answers that would vary as much.

        It stays on the scale, and is not empty when no harm at all was seen.
        """
        spread = self.spread(without)
        if spread is None:
            return Estimate(value)
        least, span = bounds[0], bounds[1] - bounds[0]
        share = min(max((value - least) / span, 0), 1)
        if spread.margin < _ROUNDING or share in (0, 1):
            # With no variation to go by, each photo counts as one answer.
            photos = min(self._photos, self._most_freedom + 1)
            pull = Spread(1 / photos, photos - 1).margin ** 2
        else:
            pull = (spread.margin / span) ** 2 / (share * (1 - share))
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = least + span * (share + pull / 2 + np.array([-reach, reach])) / (1 + pull)
        return Estimate(value, float(min(low, value)), float(max(high, value)))

    def correlation(self, value: float, without: Without, of_pairs: bool = False) -> Estimate:
        """On Fisher's scale, where the interval cannot pass 1."""
        spread = self.spread(without, of_pairs)
        if spread is None or abs(value) > 1 - _ROUNDING:
            return Estimate(value)
        centre, margin = np.arctanh(value), spread.margin / (1 - value**2)
        return Estimate(value, *np.tanh([centre - margin, centre + margin]).tolist())

    def difference(self, values: Floats, in_first: Floats, in_second: Floats) -> Estimate:
        """One mean less another, paired wherever they share a photo or a rater."""
        first, first_without = _mean(values, in_first)
        second, second_without = _mean(values, in_second)
        return self.figure(
            first - second, lambda groups: first_without(groups) - second_without(groups)
        )


class _Grouping:
    def __init__(self, labels: Integers) -> None:
        self._groups, sizes = renumber(labels - NOBODY)
        self._real = slice(int(labels.min() == NOBODY), None)
        self._sizes = sizes[self._real]
        self.count = len(self._sizes)

    def spread(self, without: Without) -> Spread:
        figures = without(self._groups)[self._real]
        # Kish's effective number: a rater who did most of the work is nearly the only one.
        effective = self._sizes.sum() ** 2 / (self._sizes**2).sum()
        return Spread(float((self.count - 1) * figures.var()), float(max(effective - 1, 1)))


def varies_enough(values: Floats) -> bool:
    """Alpha and concordance rest on the answers that differ from the commonest one."""
    return bool(len(values) - np.unique(values, return_counts=True)[1].max() >= FEWEST_UNUSUAL)


def sums_without(terms: Floats, groups: Integers) -> Floats:
    """Each row's sum, without each group in turn."""
    return np.array([row.sum() - np.bincount(groups, row) for row in terms])


def _mean(values: Floats, weights: Floats | None) -> tuple[float, Without]:
    counts = np.ones(len(values)) if weights is None else weights
    weighted = values * counts
    total, count = weighted.sum(), counts.sum()

    def without(groups: Integers) -> Floats:
        left: Floats = (total - np.bincount(groups, weighted)) / (
            count - np.bincount(groups, counts)
        )
        return left

    return float(total / count), without


def number(names: Iterable[Hashable]) -> Integers:
    """Count from 0, giving equal names the same number."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.int64)


def paired(first: Integers, second: Integers) -> Integers:
    """One number for each distinct pair of numbers of 0 or more."""
    both: Integers = first * (second.max(initial=0) + 1) + second
    return both


def count_distinct(numbers: Integers) -> int:
    """Of numbers of 0 or more."""
    return int(np.count_nonzero(np.bincount(numbers)))


def renumber(numbers: Integers) -> tuple[Integers, Integers]:
    """Close the gaps among numbers of 0 or more, keeping their order, and count each.

    With `np.unique`, sorting took half the time of a large report.
    """
    if numbers.max() > 8 * len(numbers):
        order = np.argsort(numbers, kind="stable")  # quick on numbers that are already in order
        dense = np.empty_like(numbers)
        dense[order] = np.cumsum(np.diff(numbers[order], prepend=-1) > 0) - 1
    else:
        dense = (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
    return dense, np.bincount(dense)
