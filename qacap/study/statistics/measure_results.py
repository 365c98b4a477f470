"""What one set of answers to one question shows. The JSON report has these fields."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import ndtri

from qacap.metrics.intervals import Estimate
from qacap.study.statistics.alpha import Agreement, Level, agreement
from qacap.study.statistics.arrays import Answers
from qacap.study.statistics.correlations import NO_SCORES, CaptionScores, concordance
from qacap.study.statistics.jackknife import count_distinct, paired
from qacap.study.statistics.measures import Measure

POWER = 0.8

Fit = Literal["fitted", "separated", "disconnected"]
State = Literal["above", "below", "level", "open", "unknown"]


@dataclass(frozen=True)
class Outlook:
    state: State
    """Whether the first system is above, below or level with the second, or it is still open."""
    more: int | None
    """Further answers needed. None if there is no interval to judge by."""


def outlook(figure: Estimate, answers: int, even: float, negligible: float) -> Outlook:
    """`even` is the figure's value when the systems are equal.

    The number assumes that the gap seen is the true one, and that photos and raters grow in step.
    """
    if figure.low is None or figure.high is None:
        return Outlook("unknown", None)
    if not figure.low <= even <= figure.high:
        return Outlook("above" if figure.low > even else "below", 0)
    if even - negligible < figure.low and figure.high < even + negligible:
        return Outlook("level", 0)
    gap = abs(figure.value - even)
    # Either conclusion will do: that there is a gap, or that it is negligible.
    distance = max(gap, negligible - gap)
    error = (figure.high - figure.low) / 2 / ndtri(0.975)
    needed = answers * ((ndtri(0.975) + ndtri(POWER)) * error / distance) ** 2
    return Outlook("open", max(math.ceil(needed - answers), 1))


@dataclass(frozen=True)
class Tally:
    wins: int
    losses: int
    ties: int
    both_bad: int
    identical_items: int


@dataclass(frozen=True)
class SystemComparison:
    """The system's win rate against its rival, or its mean less its rival's."""

    system: str
    rival: str
    answers: int
    figure: Estimate
    outlook: Outlook
    tally: Tally | None = None


@dataclass(frozen=True)
class Proportion:
    answers: int
    figure: Estimate


@dataclass(frozen=True)
class Ranking:
    fit: Fit
    scores: dict[str, Estimate]


@dataclass(frozen=True)
class MeasureResults:
    answers: int
    photos: int
    raters: int
    systems: dict[str, Estimate]
    """Each system's win rate, mean or rate."""
    comparisons: list[SystemComparison]
    agreement: Agreement
    prediction: dict[str, Proportion]
    """How often each predictor orders two captions as people did."""
    bradley_terry: Ranking | None = None
    first_shown_wins: Proportion | None = None


def count(answers: Answers) -> tuple[int, int, int]:
    """The first three fields of `MeasureResults`."""
    return len(answers), count_distinct(answers.photos), count_distinct(answers.raters)


def agreement_of(answers: Answers, level: Level) -> Agreement:
    """A rater may meet one wording twice, and does not count as agreeing with themselves."""
    meetings = paired(answers.units, answers.raters)
    first = answers.take(np.unique(meetings, return_index=True)[1])
    return agreement(first.values, first.units, first.photos, first.raters, level)


def rating_results(
    answers: Answers, measure: Measure, names: Sequence[str], automatic: CaptionScores = NO_SCORES
) -> MeasureResults:
    if measure.kind == "category":
        return MeasureResults(*count(answers), {}, [], agreement_of(answers, measure.level), {})
    of_system = {
        each: answers.where(answers.systems == each) for each in np.unique(answers.systems)
    }
    return MeasureResults(
        *count(answers),
        systems={
            names[system]: its.sample.bounded_mean(its.values, bounds=measure.bounds)
            for system, its in of_system.items()
        },
        comparisons=[
            _compare(answers, measure, a, b, names) for a, b in combinations(of_system, 2)
        ],
        agreement=agreement_of(answers, measure.level),
        prediction=dict(_predictions(answers, measure, automatic)) if measure.is_ordered else {},
    )


def _compare(
    answers: Answers, measure: Measure, a: int, b: int, names: Sequence[str]
) -> SystemComparison:
    theirs = answers.where((answers.systems == a) | (answers.systems == b))
    first = (theirs.systems == a).astype(float)
    gap = theirs.sample.difference(theirs.values, first, 1 - first)
    settled = outlook(gap, len(theirs), even=0, negligible=measure.negligible)
    return SystemComparison(names[a], names[b], len(theirs), gap, settled)


def _predictions(
    answers: Answers, measure: Measure, automatic: CaptionScores
) -> Iterator[tuple[str, Proportion]]:
    for name, scores in automatic.items():
        known = answers.where(~np.isnan(scores[answers.captions]))
        if len(known):
            goodness = -known.values if measure.lower_is_better else known.values
            if figure := concordance(scores[known.captions], goodness, known.sample):
                yield name, Proportion(len(known), figure)
