"""Results of a pairwise question. A tie, or "both bad", is half a win for each side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.ngrams import Integers
from qacap.study.statistics.arrays import Answers, Flags, Items
from qacap.study.statistics.correlations import NO_SCORES, CaptionScores
from qacap.study.statistics.jackknife import NOBODY, Sample
from qacap.study.statistics.measure_results import (
    Fit,
    MeasureResults,
    Proportion,
    Ranking,
    SystemComparison,
    Tally,
    agreement_of,
    count,
    outlook,
)
from qacap.study.statistics.measures import CHOICES, NEGLIGIBLE

_MOST_STEPS = 100


@dataclass(frozen=True, eq=False)
class _Games:
    """Votes and automatic ties together. `points` are those of system `a`."""

    photos: Integers
    raters: Integers
    a: Integers
    b: Integers
    points: Floats
    weights: Floats

    def win_rate(self, system: int, among: Flags) -> Estimate:
        points = np.where(self.a == system, self.points, 1 - self.points)
        sample = Sample(self.photos[among], self.raters[among])
        return sample.bounded_mean(points[among], self.weights[among])


def preference_results(
    votes: Answers, items: Items, names: Sequence[str], automatic: CaptionScores = NO_SCORES
) -> MeasureResults:
    games = _with_automatic_ties(votes, items, len(names))
    played, places = np.unique([games.a, games.b], return_inverse=True)
    sample = Sample(games.photos, games.raters)
    fitted = bradley_terry(len(played), places[0], places[1], games.points, games.weights, sample)
    scores = {names[each]: score for each, score in zip(played, fitted.scores, strict=False)}
    pairs = [divmod(int(pair), len(names)) for pair in np.unique(games.a * len(names) + games.b)]
    decisive = votes.where(votes.points != 0.5)
    leads = {
        name: np.sign(each[decisive.captions] - each[decisive.rival_captions])
        for name, each in automatic.items()
    }
    return MeasureResults(
        *count(votes),
        systems={
            names[each]: games.win_rate(each, (games.a == each) | (games.b == each))
            for each in played
        },
        comparisons=[_compare(games, votes, a, b, names) for a, b in pairs],
        agreement=agreement_of(votes, "nominal"),
        prediction={
            name: share
            for name, lead in leads.items()
            if (share := _share(decisive, lead * (decisive.points - 0.5) + 0.5))
        },
        bradley_terry=Ranking(fitted.fit, scores),
        first_shown_wins=_share(decisive, np.abs(decisive.points - decisive.swapped)),
    )


def tie_weights(votes: Answers, items: Items, systems: int) -> Floats:
    """Each pair of identical captions weighs as much as the average item of those two systems.

    At one vote each, ties would count for too little in a finished study. At a full quota each,
    they would swamp a study that has just begun. Every other item gets 0.
    """

    def of_each_pair(rows: Answers | Items) -> Integers:
        return np.bincount(rows.systems * systems + rows.rivals, minlength=systems**2)

    asked = of_each_pair(items.where(~items.identical))
    always_identical = len(votes) / max(asked.sum(), 1)
    votes_an_item = np.where(asked, of_each_pair(votes) / np.maximum(asked, 1), always_identical)
    weights: Floats = votes_an_item[items.systems * systems + items.rivals] * items.identical
    return weights


def _with_automatic_ties(votes: Answers, items: Items, systems: int) -> _Games:
    weights = tie_weights(votes, items, systems)
    ties = items.where(weights > 0)
    return _Games(
        photos=np.append(votes.photos, ties.photos),
        raters=np.append(votes.raters, np.full(len(ties), NOBODY)),
        a=np.append(votes.systems, ties.systems),
        b=np.append(votes.rivals, ties.rivals),
        points=np.append(votes.points, np.full(len(ties), 0.5)),
        weights=np.append(np.ones(len(votes)), weights[weights > 0]),
    )


def _compare(
    games: _Games, votes: Answers, a: int, b: int, names: Sequence[str]
) -> SystemComparison:
    theirs = (games.a == a) & (games.b == b)
    choices = votes.values[theirs[: len(votes)]].astype(np.int64)
    wins, losses, ties, both_bad = np.bincount(choices, minlength=len(CHOICES)).tolist()
    rate = games.win_rate(a, theirs)
    return SystemComparison(
        names[a],
        names[b],
        len(choices),
        rate,
        outlook(rate, len(choices), even=0.5, negligible=NEGLIGIBLE),
        Tally(wins, losses, ties, both_bad, identical_items=int(theirs[len(votes) :].sum())),
    )


def _share(votes: Answers, successes: Floats) -> Proportion | None:
    known = ~np.isnan(successes)
    if not known.any():
        return None
    return Proportion(int(known.sum()), votes.where(known).sample.bounded_mean(successes[known]))


@dataclass(frozen=True)
class Scores:
    fit: Fit
    scores: list[Estimate]
    """Their mean is 0. There are none if the systems are disconnected."""


def bradley_terry(
    systems: int, a: Integers, b: Integers, points: Floats, weights: Floats, sample: Sample
) -> Scores:
    """Fit by maximum likelihood. In each vote, system `a` takes `points` and `b` the rest of 1.

    One system's score less another's is the log-odds that it is preferred.
    """
    wins = np.zeros((systems, systems))
    np.add.at(wins, (a, b), weights * points)
    np.add.at(wins, (b, a), weights * (1 - points))
    if connected_components(wins, connection="weak")[0] > 1:
        return Scores("disconnected", [])
    if connected_components(wins, connection="strong")[0] > 1:
        # Some systems never lost to the rest, so their best scores are infinite.
        scores, _ = _fit(wins + 0.5 * (wins + wins.T > 0))
        return Scores("separated", [Estimate(score) for score in scores.tolist()])

    scores, inverse = _fit(wins)
    # Leaving votes out moves the scores by one Newton step, so no refit is needed.
    surprise = weights.sum() * (points - expit(scores[a] - scores[b]))
    return Scores(
        "fitted",
        [
            sample.mean(score + (row[a] - row[b]) * surprise, weights)
            for score, row in zip(scores, inverse, strict=True)
        ],
    )


def _fit(wins: Floats) -> tuple[Floats, Floats]:
    """The scores by Newton's method, and the inverse of their information matrix."""
    games, scores = wins + wins.T, np.zeros(len(wins))
    for _ in range(_MOST_STEPS):
        chances = expit(scores[:, None] - scores)
        links = games * chances * (1 - chances)
        # The scores' sum is free. Adding a constant pins it, and makes the matrix invertible.
        inverse = np.linalg.inv(np.diag(links.sum(axis=1)) - links + 1)
        step = inverse @ (wins - games * chances).sum(axis=1)
        longest = np.abs(step).max()
        scores += step / max(longest, 1)
        if longest < 1e-10:
            break
    return scores, inverse
