"""Expected calibration error (Naeini et al. 2015), in ten bins of equal width."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qacap.metrics.intervals import Floats, Statistic
from qacap.metrics.risk import Outcome

BINS = 10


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
