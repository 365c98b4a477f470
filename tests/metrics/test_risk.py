import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from qacap.metrics.intervals import bootstrap
from qacap.metrics.risk import (
    auroc,
    auroc_statistic,
    brier_skill,
    coverage_statistic,
    ece_statistic,
    lowest_threshold,
    reliability_bins,
    risk_coverage,
    risk_ratio,
)

FIVE = [(0.9, True), (0.2, False), (0.8, True), (0.8, False), (0.5, True)]


def test_auroc_and_brier_skill_are_scikit_learns():
    rng = np.random.default_rng(0)
    confidence = rng.random(120).round(1)
    right = rng.random(120) < confidence
    outcomes = list(zip(confidence, right, strict=True))
    area = auroc(outcomes)
    assert area.value == pytest.approx(roc_auc_score(right, confidence))
    assert 0.5 < area.low < area.value < area.high < 1
    model, constant = (brier_score_loss(right, p) for p in (confidence, [right.mean()] * 120))
    assert brier_skill(outcomes).value == pytest.approx(1 - model / constant)


def test_a_figure_without_a_value_is_none():
    flawless = [(0.9, True), (0.4, True)]
    assert [auroc(flawless), brier_skill(flawless), risk_ratio(flawless, 0.7)] == [None] * 3


def test_tied_captions_are_kept_or_withheld_together():
    cuts = [(cut.threshold, cut.coverage, cut.error_rate) for cut in risk_coverage(FIVE)]
    assert cuts == [(0.9, 0.2, 0), (0.8, 0.6, 1 / 3), (0.5, 0.8, 0.25), (0.2, 1, 0.4)]
    assert [lowest_threshold(FIVE, rate) for rate in (0, 0.25, 0.4)] == [0.9, 0.5, 0.2]
    assert lowest_threshold([(0.9, False)], 0.5) == 1
    # Two captions: the best, and half of each of the tied pair.
    assert risk_ratio(FIVE, 0.4).value == pytest.approx(0.25 / 0.4)


def test_ece_is_the_papers_equation_8():
    photos = [[(1.0, True), (0.9, False)], [(0.25, True)], []]
    expected = 2 / 3 * abs(0.95 - 0.5) + 1 / 3 * abs(0.25 - 1)
    assert bootstrap([{"ece": ece_statistic(photos)}])["ece"].value == pytest.approx(100 * expected)
    bins = reliability_bins([word for photo in photos for word in photo])
    assert [(each.number, each.count, each.accuracy) for each in bins] == [(2, 1, 1), (9, 2, 0.5)]


@pytest.mark.parametrize(("size", "slack"), [(60, 1e-9), (3000, 0.6)])
def test_the_paired_statistics_are_those_of_every_threshold(size, slack):
    generator = np.random.default_rng(0)
    chances = generator.random(size).round(1 if size < 100 else 6)
    outcomes = [(chance, generator.random() < chance**0.5) for chance in chances]
    photos = [*outcomes, *[None] * size]  # half of them have no answer

    def value(statistic):
        return statistic.formula(statistic.rows.sum(axis=0))

    most = max(cut.coverage for cut in risk_coverage(outcomes) if cut.error_rate <= 0.2)
    found = value(coverage_statistic(photos, [True] * len(photos), 0.2))
    assert found == pytest.approx(50 * most, abs=slack)
    right, wrong = (np.array([c for c, is_right in outcomes if is_right == k]) for k in (1, 0))
    won = (np.sign(right[:, None] - wrong).mean() + 1) / 2
    assert value(auroc_statistic(photos)) == pytest.approx(100 * won, abs=slack)
