"""How far a confidence can be trusted: its calibration error, and what withholding by it buys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qacap.metrics.intervals import Estimate, Floats, Statistic, resample_counts

# A confidence, and whether that caption was right.
Outcome = tuple[float, bool]
# Expected calibration error (Naeini et al. 2015) is taken over bins of equal width.
BINS = 10
# A statistic has columns for each threshold, so a large set's confidences are rounded to this many.
_MOST_THRESHOLDS = 200


@dataclass(frozen=True)
class Cut:
    """What is left when captions below the threshold are withheld."""

    threshold: float
    coverage: float
    error_rate: float


def risk_coverage(outcomes: Sequence[Outcome]) -> list[Cut]:
    """From the highest threshold to the lowest."""
    levels, right, wrong = _by_level(outcomes, np.ones((1, len(outcomes))))
    kept = np.cumsum(right + wrong)
    columns = levels, kept / len(outcomes), np.cumsum(wrong) / kept
    return list(map(Cut, *(column.tolist() for column in columns)))


def lowest_threshold(outcomes: Sequence[Outcome], error_rate: float) -> float:
    """The one that keeps most captions within the error rate. It is 1 if none does."""
    cuts = risk_coverage(outcomes) if outcomes else []
    return min((cut.threshold for cut in cuts if cut.error_rate <= error_rate), default=1)


def auroc(outcomes: Sequence[Outcome]) -> Estimate | None:
    """The chance that a right caption scores above a wrong one."""

    def of_each(counts: Floats) -> Floats:
        _, right, wrong = _by_level(outcomes, counts)
        above = np.cumsum(right, axis=1) - right / 2
        return np.asarray((above * wrong).sum(axis=1) / (right.sum(axis=1) * wrong.sum(axis=1)))

    return _resampled(of_each, len(outcomes))


def auroc_statistic(outcomes: Sequence[Outcome | None]) -> Statistic:
    """`auroc` in percent, for paired differences. A photo may have no outcome."""
    above, level, right, wrong = _beside_the_wrong(outcomes)

    def formula(totals: Floats) -> Floats:
        wrongs, beaten_by = np.split(totals[1:], 2)
        pairs = totals[0] * wrongs.sum(axis=0)
        won = (wrongs * beaten_by).sum(axis=0)
        return np.where(pairs > 0, 100 * won / np.maximum(pairs, 1), 50)

    return Statistic(np.hstack([right, level * wrong, (above + level / 2) * right]), formula)


def coverage_statistic(
    outcomes: Sequence[Outcome | None], counted: Sequence[bool], risk: float
) -> Statistic:
    """The largest percentage of the counted photos that a threshold keeps within this error rate.

    This is C@R of Whitehead et al. (2022). Each resample has its own best threshold.
    """
    above, _, right, wrong = _beside_the_wrong(outcomes)
    kept = np.hstack([above, right + wrong])

    def formula(totals: Floats) -> Floats:
        given, errors = np.split(totals[1:], 2)
        most = np.where(errors <= risk * given + 1e-9, given, 0).max(axis=0)
        return np.asarray(100 * most / np.maximum(totals[0], 1))

    return Statistic(np.column_stack([counted, kept, kept * wrong]), formula)


def _beside_the_wrong(outcomes: Sequence[Outcome | None]) -> tuple[Floats, Floats, Floats, Floats]:
    """Whether each outcome is above, and level with, each wrong one; and if it is right, or wrong.

    Only a wrong outcome can raise the risk or lower the AUROC, so no other threshold matters.
    """
    confidence = np.array([each[0] if each else -np.inf for each in outcomes])
    verdicts = np.array([each[1] if each else -1 for each in outcomes], int)
    right, wrong = (verdicts == 1) * 1.0, (verdicts == 0) * 1.0
    thresholds = np.unique(confidence[wrong > 0])
    if len(thresholds) > _MOST_THRESHOLDS:
        thresholds = thresholds[:: -(-len(thresholds) // _MOST_THRESHOLDS)]
        steps = np.append(-np.inf, thresholds)
        confidence = steps[np.searchsorted(thresholds, confidence, "right")]
    above, level = (test(confidence[:, None], thresholds) * 1.0 for test in (np.greater, np.equal))
    return above, level, right[:, None], wrong[:, None]


def risk_ratio(outcomes: Sequence[Outcome], coverage: float) -> Estimate | None:
    """The error rate of the most confident share of captions, over that of all of them."""

    def of_each(counts: Floats) -> Floats:
        _, right, wrong = _by_level(outcomes, counts)
        sizes, room = right + wrong, coverage * len(outcomes)
        taken = np.clip(room - (np.cumsum(sizes, axis=1) - sizes), 0, sizes)
        errors = (wrong * taken / np.maximum(sizes, 1)).sum(axis=1)
        return np.asarray(errors / coverage / wrong.sum(axis=1))

    return _resampled(of_each, len(outcomes))


def brier_skill(outcomes: Sequence[Outcome]) -> Estimate | None:
    """1 less the Brier score over that of the best constant, so above 0 beats any constant."""
    confidence, right = np.array(outcomes, float).T

    def of_each(counts: Floats) -> Floats:
        rate, brier = (counts @ each / len(right) for each in (right, (confidence - right) ** 2))
        return np.asarray(1 - brier / (rate * (1 - rate)))

    return _resampled(of_each, len(outcomes))


def _by_level(outcomes: Sequence[Outcome], counts: Floats) -> tuple[Floats, Floats, Floats]:
    """Each confidence, highest first, and for each row of counts how many are right and wrong."""
    confidence, right = np.array(outcomes, float).T
    order = np.argsort(-confidence)
    negated, starts = np.unique(-confidence[order], return_index=True)
    rights, wrongs = (
        np.add.reduceat((counts * kind)[:, order], starts, axis=1) for kind in (right, 1 - right)
    )
    return -negated, rights, wrongs


def _resampled(of_each: Callable[[Floats], Floats], size: int) -> Estimate | None:
    """None where the figure has no value, as when every caption is right."""
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.concatenate(list(map(of_each, resample_counts(size))))
    if not np.isfinite(values[0]):
        return None
    return Estimate(
        float(values[0]), *np.percentile(values[np.isfinite(values)], [2.5, 97.5]).tolist()
    )


@dataclass(frozen=True)
class Bin:
    """The outcomes in one range of confidence: their mean confidence, and the share right."""

    number: int
    count: int
    confidence: float
    accuracy: float


def ece_statistic(photos: Sequence[Sequence[Outcome]]) -> Statistic:
    """In percent. A photo's words are resampled together, since they go wrong together."""
    rows = np.zeros((len(photos), BINS + 1))
    for row, outcomes in zip(rows, photos, strict=True):
        row[BINS] = len(outcomes)
        for confidence, right in outcomes:
            row[_bin_number(confidence)] += confidence - right
    return Statistic(rows, _ece)


def reliability_bins(outcomes: Sequence[Outcome]) -> list[Bin]:
    """The bins that are not empty."""
    members: dict[int, list[Outcome]] = {}
    for outcome in outcomes:
        members.setdefault(_bin_number(outcome[0]), []).append(outcome)
    return [
        Bin(number, len(each), *np.mean(each, axis=0).round(4).tolist())
        for number, each in sorted(members.items())
    ]


def _bin_number(confidence: float) -> int:
    return min(int(confidence * BINS), BINS - 1)


def _ece(totals: Floats) -> Floats:
    return np.asarray(100 * abs(totals[:BINS]).sum(axis=0) / np.maximum(totals[BINS], 1))
