import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from qacap.study.statistics.jackknife import Sample
from qacap.study.statistics.preferences import bradley_terry


def fit(*results):
    """Each result is system a, system b, a's points and how often. Every vote is independent."""
    a, b, points = np.repeat([row[:3] for row in results], [row[3] for row in results], axis=0).T
    each = np.arange(len(a))
    systems = int(max(*a, *b)) + 1
    return bradley_terry(
        systems, a.astype(int), b.astype(int), points, np.ones(len(a)), Sample(each, each)
    )


def test_two_systems_differ_by_the_log_odds_of_the_win_rate_with_ties_as_half():
    first, second = fit((0, 1, 1, 50), (0, 1, 0.5, 20), (0, 1, 0, 30)).scores
    assert first.value - second.value == pytest.approx(logit(0.6))
    assert first.value == pytest.approx(-second.value)


def test_independent_votes_get_the_textbook_standard_error():
    first, _ = fit((0, 1, 1, 600), (0, 1, 0, 400)).scores
    error = np.sqrt(1 / 600 + 1 / 400) / 2
    assert first.high - first.value == pytest.approx(1.96 * error, rel=0.005)


def test_the_scores_maximise_the_likelihood():
    generator = np.random.default_rng(0)
    a, b = np.array([generator.choice(5, 2, replace=False) for _ in range(400)]).T
    points = (generator.random(400) < expit(a - b)).astype(float)
    best = minimize(lambda x: -log_expit((2 * points - 1) * (x[a] - x[b])).sum(), np.zeros(5)).x
    scores = fit(*zip(a, b, points, [1] * 400, strict=True)).scores
    assert [each.value for each in scores] == pytest.approx(best - best.mean(), abs=1e-4)


def test_a_lopsided_chain_still_converges():
    links = [(i, i + 1, points, count) for i in range(4) for points, count in [(1, 999), (0, 1)]]
    values = [each.value for each in fit(*links).scores]
    assert -np.diff(values) == pytest.approx([np.log(999)] * 4)


def test_a_system_that_never_lost_gets_a_finite_score_and_no_interval():
    found = fit((0, 1, 1, 20), (1, 2, 1, 10), (1, 2, 0, 10))
    assert found.fit == "separated"
    assert found.scores[0].value - found.scores[1].value == pytest.approx(np.log(20.5 / 0.5))
    assert {each.low for each in found.scores} == {None}


def test_systems_that_no_votes_link_get_no_common_scale():
    found = fit((0, 1, 0.5, 20), (2, 3, 0.5, 20))
    assert (found.fit, found.scores) == ("disconnected", [])
