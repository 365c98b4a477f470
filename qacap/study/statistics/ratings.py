"""Results of a question about each caption: a scale's means, or rates of harm and of edits."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from qacap.study.statistics.arrays import Answers
from qacap.study.statistics.concordance import concordance
from qacap.study.statistics.measures import Measure
from qacap.study.statistics.predictors import PREDICTORS
from qacap.study.statistics.results import (
    MeasureResults,
    Proportion,
    SystemComparison,
    agreement_of,
    count,
)
from qacap.study.statistics.settling import outlook


def rating_results(answers: Answers, measure: Measure, names: Sequence[str]) -> MeasureResults:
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
        prediction=dict(_predictions(answers, measure)) if measure.is_ordered else {},
    )


def _compare(
    answers: Answers, measure: Measure, a: int, b: int, names: Sequence[str]
) -> SystemComparison:
    theirs = answers.where((answers.systems == a) | (answers.systems == b))
    first = (theirs.systems == a).astype(float)
    gap = theirs.sample.difference(theirs.values, first, 1 - first)
    settled = outlook(gap, len(theirs), even=0, negligible=measure.negligible)
    return SystemComparison(names[a], names[b], len(theirs), gap, settled)


def _predictions(answers: Answers, measure: Measure) -> Iterator[tuple[str, Proportion]]:
    for column, name in enumerate(PREDICTORS):
        known = answers.where(~np.isnan(answers.predictors[:, column]))
        if len(known):
            goodness = -known.values if measure.lower_is_better else known.values
            if figure := concordance(known.predictors[:, column], goodness, known.sample):
                yield name, Proportion(len(known), figure)
