"""What a model's answers show, how far they agree with people's, and what the two show together.

The joint figure is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic
2023, "PPI++"). It is people's mean on the items that they rated, plus some share of how far the
model's mean on all items is from its mean on those. The model's bias cancels, and the share is the
slope of people's answers on the model's, so a useless model changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.ngrams import Integers
from qacap.study.statistics.arrays import Answers, Flags, Items
from qacap.study.statistics.correlations import Correlations, correlate, with_each_other
from qacap.study.statistics.jackknife import NOBODY, Sample, count_distinct, sums_without
from qacap.study.statistics.measure_results import Proportion, rating_results
from qacap.study.statistics.measures import Measure
from qacap.study.statistics.preferences import preference_results, tie_weights


@dataclass(frozen=True)
class Corrected:
    """A system's mean, or its win rate against a rival, or its mean less a rival's."""

    system: str
    rival: str | None
    model: Estimate
    people: Estimate
    corrected: Estimate
    judgements_saved: int | None
    """How many more people would have had to give, for an interval as narrow."""


@dataclass(frozen=True)
class JudgeResults:
    """One model's answers to one question."""

    measure: Measure
    systems: dict[str, Estimate]
    first_shown_wins: Proportion | None
    same_when_swapped: Proportion | None
    with_people: Correlations | None
    people_with_each_other: Correlations | None
    estimates: list[Corrected]


def judge_results(
    judged: Answers,
    people: Answers,
    items: Items,
    measure: Measure,
    names: Sequence[str],
    judgements: int,
) -> JudgeResults:
    """`people` gave these answers to the same question, in so many `judgements`."""
    # One model has no variance between raters, so only the photos are resampled.
    judged = replace(judged, raters=judged.photos)
    is_vote = measure.kind == "preference"
    own = (
        preference_results(judged, items, names)
        if is_vote
        else rating_results(judged, measure, names)
    )
    people, predictions = _with_predictions(people, judged, is_vote)
    values = people.points if is_vote else people.values
    weights = tie_weights(judged, items, len(names)) if is_vote else np.zeros(len(items))
    pool = _Pool(people, values, predictions, judged, items.where(weights > 0), weights, is_vote)
    model = {(each.system, each.rival): each.figure for each in own.comparisons}
    estimates = []
    for a, b in combinations(range(len(names)), 2):
        if (names[a], names[b]) in model and (found := pool.comparison(a, b)):
            estimates.append((names[a], names[b], model[names[a], names[b]], *found))
    alone = [
        (name, None, own.systems[name], *found)
        for system, name in enumerate(names)
        if not is_vote and (found := pool.mean(system, measure.bounds))
    ]
    return JudgeResults(
        measure,
        own.systems,
        own.first_shown_wins,
        same_when_swapped=_same_when_swapped(judged) if is_vote else None,
        with_people=correlate(predictions, values, people),
        people_with_each_other=with_each_other(values, people),
        estimates=[Corrected(*row, _saved(*row[3:], judgements)) for row in [*alone, *estimates]],
    )


def _with_predictions(people: Answers, judged: Answers, is_vote: bool) -> tuple[Answers, Floats]:
    """People's answers about what the model judged too, each with the model's mean answer."""
    both = (judged, people)
    keys = np.column_stack(
        [
            np.concatenate([getattr(each, name) for each in both])
            for name in ("captions", "rival_captions", "words")
        ]
    )
    about = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    models, theirs = about[: len(judged)], about[len(judged) :]
    counts = np.bincount(models, minlength=about.max() + 1)
    totals = np.bincount(models, judged.points if is_vote else judged.values, len(counts))
    known = counts[theirs] > 0
    return people.where(known), totals[theirs[known]] / counts[theirs[known]]


def _same_when_swapped(votes: Answers) -> Proportion:
    order = np.lexsort((votes.swapped, votes.units))
    first, second = votes.take(order[::2]), votes.take(order[1::2])
    same = (first.values == second.values).astype(float)
    return Proportion(len(same), first.sample.bounded_mean(same))


def _saved(people: Estimate, corrected: Estimate, judgements: int) -> int | None:
    if people.low is None or people.high is None or corrected.low is None or corrected.high is None:
        return None
    ratio = (people.high - people.low) / (corrected.high - corrected.low)
    return max(round(judgements * (ratio**2 - 1)), 0)


class _Pool:
    """People's answers, the model's and the automatic ties, as rows that can be left out."""

    def __init__(
        self,
        people: Answers,
        values: Floats,
        predictions: Floats,
        judged: Answers,
        ties: Items,
        tie_weights: Floats,
        is_vote: bool,
    ) -> None:
        parts = people, judged, ties
        self._is_vote = is_vote
        self._photos = np.concatenate([each.photos for each in parts])
        self._systems = np.concatenate([each.systems for each in parts])
        self._rivals = np.concatenate([each.rivals for each in parts])
        self._raters = np.append(people.raters, np.full(len(judged) + len(ties), NOBODY))
        self._terms = np.zeros((8, len(self._photos)))
        rated, model = slice(len(people)), slice(len(people), len(people) + len(judged))
        products = values * predictions, predictions**2
        self._terms[:5, rated] = np.ones(len(people)), values, predictions, *products
        self._terms[5:7, model] = np.ones(len(judged)), judged.points if is_vote else judged.values
        self._terms[7, model.stop :] = tie_weights[tie_weights > 0]

    def mean(self, system: int, bounds: tuple[float, float]) -> tuple[Estimate, Estimate] | None:
        """The figure by people alone, and the corrected one."""
        return self._figures([self._systems == system], bounds)

    def comparison(self, a: int, b: int) -> tuple[Estimate, Estimate] | None:
        if self._is_vote:
            return self._figures([(self._systems == a) & (self._rivals == b)], (0, 1))
        return self._figures([self._systems == a, self._systems == b], None)

    def _figures(
        self, parts: list[Flags], bounds: tuple[float, float] | None
    ) -> tuple[Estimate, Estimate] | None:
        """Of one part's mean, or of the first part's less the second's."""
        if not all(self._terms[0, part].any() for part in parts):
            return None
        rows = np.logical_or.reduce(parts)
        photos, raters = self._photos[rows], self._raters[rows]
        # The photos that only the model saw say nothing of how people's answers vary.
        sample = Sample(photos, raters, most_freedom=count_distinct(photos[raters != NOBODY]) - 1)
        terms = [(self._terms * part)[:, rows] for part in parts]

        def figure(uses_model: bool) -> Estimate:
            def left_of(groups: Integers) -> Floats:
                means = [_estimate(sums_without(each, groups), uses_model) for each in terms]
                return means[0] - sum(means[1:])

            means = [float(_estimate(each.sum(axis=1), uses_model)) for each in terms]
            value = means[0] - sum(means[1:])
            return (
                sample.bounded(value, left_of, bounds) if bounds else sample.figure(value, left_of)
            )

        return figure(uses_model=False), figure(uses_model=True)


def _estimate(sums: Floats, uses_model: bool) -> Floats:
    rated, people, model, product, square, judged, everywhere, ties = sums
    mean = people / rated
    if uses_model:
        variance = square / rated - (model / rated) ** 2
        slope = (product / rated - mean * model / rated) / np.where(
            variance > 1e-9, variance, np.inf
        )
        mean = mean + np.clip(slope, 0, 1) * (everywhere / judged - model / rated)
    estimate: Floats = (mean * judged + ties / 2) / (judged + ties)
    return estimate
