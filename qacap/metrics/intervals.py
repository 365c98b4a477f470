"""Seeded 95% percentile bootstrap intervals, over images and training runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

RESAMPLES = 10_000
SEED = 0
_DRAWS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Estimate:
    """A value, and the ends of its 95% interval if the data allow one."""

    value: float
    low: float | None = None
    high: float | None = None

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, self.high and -self.high, self.low and -self.low)

    @property
    def reach(self) -> tuple[float, float]:
        """How far the interval runs below the value and above it, as a chart draws it."""
        if self.low is None or self.high is None:
            return 0, 0
        return self.value - self.low, self.high - self.value

    @property
    def sign(self) -> int:
        """1 if the whole interval is above zero, -1 if it is below, and otherwise 0."""
        return ((self.low or 0) > 0) - ((self.high or 0) < 0)

    def rounded(self, digits: int) -> "Estimate":
        low, high = (end and round(end, digits) for end in (self.low, self.high))
        return Estimate(round(self.value, digits), low, high)


@dataclass(frozen=True, eq=False)
class Statistic:
    """A row of numbers for each image, and the formula that turns their totals into a score.

    The formula reads the totals along its argument's first axis, and broadcasts over the rest.
    """

    rows: Floats
    formula: Callable[[Floats], Floats]


def mean_statistic(values: ArrayLike, counts: ArrayLike | None = None) -> Statistic:
    """Make the statistic for a mean. With `counts`, each image's value is a sum over that many."""
    sums = np.asarray(values, dtype=float)
    sizes = np.ones_like(sums) if counts is None else np.asarray(counts)
    return Statistic(np.column_stack([sums, sizes]), _quotient)


def percent_statistic(hits: ArrayLike, counts: ArrayLike | None = None) -> Statistic:
    """The hits as a percentage of the counts, or of the images. With nothing counted, it is 0."""
    rows = mean_statistic(hits, counts).rows
    return Statistic(rows, lambda totals: 100 * totals[0] / np.maximum(totals[1], 1))


def total_statistic(counts: ArrayLike) -> Statistic:
    return Statistic(np.asarray(counts, dtype=float)[:, None], lambda totals: totals[0])


def mean_estimate(values: ArrayLike, counts: ArrayLike | None = None) -> Estimate:
    """The mean and its interval. With `counts`, each value is the sum of a cluster."""
    return bootstrap([{"mean": mean_statistic(values, counts)}])["mean"]


def bootstrap(
    runs: Sequence[Mapping[str, Statistic]], baseline_runs: Sequence[Mapping[str, Statistic]] = ()
) -> dict[str, Estimate]:
    """Each score's mean over `runs`, less its mean over `baseline_runs` if there are any.

    Every run sees the same resampled images, which pairs a difference. Training seeds have no
    partners, so each side's runs are resampled on their own.
    """
    every_run = [*runs, *baseline_runs]
    sizes = {len(statistic.rows) for run in every_run for statistic in run.values()}
    if not runs or len(sizes) != 1 or 0 in sizes:
        raise ValueError("An interval needs runs on the same images, and at least one of each.")
    generator = np.random.default_rng(SEED)
    scores = _resampled_scores(every_run, sizes.pop(), generator)

    weights = np.vstack([*resample_counts(len(runs), generator)]) / len(runs)
    if baseline_runs:
        subtracted = np.vstack([*resample_counts(len(baseline_runs), generator)])
        weights = np.hstack([weights, -subtracted / len(baseline_runs)])

    estimates = {}
    for name, of_each_run in scores.items():
        means = (of_each_run * weights).sum(axis=1)
        low, high = np.percentile(means[1:], [2.5, 97.5])
        estimates[name] = Estimate(float(means[0]), float(low), float(high))
    return estimates


def _resampled_scores(
    runs: Sequence[Mapping[str, Statistic]], images: int, generator: np.random.Generator
) -> dict[str, Floats]:
    """For each shared score, a column for each run and a row for each of `resample_counts`'."""
    names = [name for name in runs[0] if all(name in run for run in runs)]
    statistics = [run[name] for name in names for run in runs]
    # Scores share many columns, as the four BLEUs do. Each is summed once.
    distinct: dict[bytes, int] = {}
    places = [
        distinct.setdefault(column.tobytes(), len(distinct))
        for statistic in statistics
        for column in statistic.rows.astype(float).T
    ]
    table = np.column_stack(list(map(np.frombuffer, distinct)))
    totals = np.vstack([counts @ table for counts in resample_counts(images, generator)])[:, places]
    ends = np.cumsum([statistic.rows.shape[1] for statistic in statistics])
    scores = [
        statistic.formula(columns)
        for statistic, columns in zip(statistics, np.split(totals.T, ends[:-1]), strict=True)
    ]
    return dict(zip(names, np.hsplit(np.column_stack(scores), len(names)), strict=True))


def resample_counts(size: int, generator: np.random.Generator | None = None) -> Iterator[Floats]:
    """How often each item is drawn: first the sample itself, then blocks of resamples."""
    generator = generator or np.random.default_rng(SEED)
    yield np.ones((1, size))
    block = max(1, _DRAWS_AT_ONCE // size)
    for done in range(0, RESAMPLES, block):
        rows = min(block, RESAMPLES - done)
        draws = generator.integers(size, size=(rows, size))
        draws += size * np.arange(rows)[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


def _quotient(totals: Floats) -> Floats:
    mean: Floats = totals[0] / totals[1]
    return mean
