"""What one set of answers to one question shows. The JSON report has these fields."""

from dataclasses import dataclass

import numpy as np

from qacap.study.statistics.alpha import Agreement, Level, agreement
from qacap.study.statistics.arrays import Answers
from qacap.study.statistics.bradley_terry import Fit
from qacap.study.statistics.jackknife import Figure
from qacap.study.statistics.numbering import count_distinct
from qacap.study.statistics.settling import Outlook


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
    figure: Figure
    outlook: Outlook
    tally: Tally | None = None


@dataclass(frozen=True)
class Proportion:
    answers: int
    figure: Figure


@dataclass(frozen=True)
class Ranking:
    fit: Fit
    scores: dict[str, Figure]


@dataclass(frozen=True)
class MeasureResults:
    answers: int
    photos: int
    raters: int
    systems: dict[str, Figure]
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
    meetings = answers.units * (answers.raters.max() + 1) + answers.raters
    first = answers.take(np.unique(meetings, return_index=True)[1])
    return agreement(first.values, first.units, first.photos, first.raters, level)
