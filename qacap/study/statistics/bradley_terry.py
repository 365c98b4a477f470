"""Bradley-Terry scores: one system's less another's is the log-odds that it is preferred."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.ngrams import Integers
from qacap.study.statistics.jackknife import Sample

Fit = Literal["fitted", "separated", "disconnected"]
_MOST_STEPS = 100


@dataclass(frozen=True)
class Scores:
    fit: Fit
    scores: list[Estimate]
    """Their mean is 0. There are none if the systems are disconnected."""


def bradley_terry(
    systems: int, a: Integers, b: Integers, points: Floats, weights: Floats, sample: Sample
) -> Scores:
    """Fit by maximum likelihood. In each vote, system `a` takes `points` and `b` the rest of 1."""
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
