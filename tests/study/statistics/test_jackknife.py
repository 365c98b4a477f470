import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from qacap.metrics.intervals import Estimate
from qacap.study.statistics.jackknife import NOBODY, Sample


def crossed(photos, raters):
    """Every rater answers once for every photo."""
    return np.repeat(np.arange(photos), raters), np.tile(np.arange(raters), photos)


def width(figure):
    return figure.high - figure.low


def test_independent_answers_get_students_interval():
    values = np.random.default_rng(0).normal(size=40)
    figure = Sample(np.arange(40), np.arange(40)).mean(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (figure.low, figure.high) == pytest.approx(expected)


@pytest.mark.parametrize("source", [0, 1], ids=["photos", "raters"])
def test_repeating_a_photos_or_a_raters_answer_adds_no_certainty(source):
    labels = crossed(12, 12)
    effects = np.random.default_rng(0).normal(size=12)
    figure = Sample(*labels).mean(effects[labels[source]])
    expected = stats.ttest_1samp(effects, 0).confidence_interval()
    assert (figure.low, figure.high) == pytest.approx(expected)


def test_photos_and_raters_both_widen_an_interval():
    photos, raters = crossed(20, 20)
    by_photo, by_rater = np.random.default_rng(0).normal(size=(2, 20))
    sample = Sample(photos, raters)
    alone = [width(sample.mean(each)) for each in (by_photo[photos], by_rater[raters])]
    assert max(alone) < width(sample.mean(by_photo[photos] + by_rater[raters])) < np.hypot(*alone)


def test_a_difference_is_paired_within_photos():
    photos, raters = (np.tile(labels, 2) for labels in crossed(20, 4))
    generator = np.random.default_rng(0)
    first = np.repeat([1.0, 0.0], 80)
    values = 10 * generator.normal(size=20)[photos] + first + generator.normal(size=160)
    difference = Sample(photos, raters).difference(values, first, 1 - first)
    assert 0 < difference.low < 1 < difference.high < 2


@pytest.mark.parametrize(("photos", "raters"), [(9, 10), (50, 2), (1, 1)])
def test_too_few_photos_or_raters_get_no_interval(photos, raters):
    values = np.arange(photos * raters) % 2.0
    sample = Sample(*crossed(photos, raters))
    assert sample.mean(values) == sample.bounded_mean(values) == Estimate(values.mean())


def test_automatic_ties_are_no_rater_and_no_rated_photo():
    def low(rated_photos, raters):
        photos, by = crossed(rated_photos, raters)
        sample = Sample(np.append(photos, 99), np.append(by, NOBODY))
        return sample.bounded_mean(np.append(photos % 2, 0.5)).low

    assert (low(10, 2), low(9, 3)) == (None, None)
    assert low(10, 3) > 0


def test_seeing_no_harm_does_not_rule_it_out():
    figure = Sample(*crossed(100, 3)).bounded_mean(np.zeros(300))
    assert (figure.low, figure.high) == pytest.approx((0, 0.038), abs=0.001)


@given(st.lists(st.integers(1, 5), min_size=30, max_size=30))
def test_a_bounded_interval_holds_the_mean_and_stays_on_the_scale(ratings):
    figure = Sample(*crossed(10, 3)).bounded_mean(np.array(ratings, float), bounds=(1, 5))
    assert 1 <= figure.low <= figure.value <= figure.high <= 5
    assert width(figure) > 0
