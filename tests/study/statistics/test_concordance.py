import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu, somersd

from qacap.study.statistics.correlations import concordance
from qacap.study.statistics.jackknife import Sample


def measure(predictor, verdicts):
    each = np.arange(len(verdicts))
    return concordance(predictor, verdicts, Sample(each, each))


@given(st.integers(0, 1000))
def test_it_is_somers_d_moved_to_run_from_0_to_1(seed):
    generator = np.random.default_rng(seed)
    verdicts = generator.integers(1, 6, 40).astype(float)
    predictor = np.round(verdicts + 2 * generator.normal(size=40))
    expected = (somersd(verdicts, predictor).statistic + 1) / 2
    assert measure(predictor, verdicts).value == pytest.approx(expected)


def test_for_yes_or_no_it_is_the_auroc_with_delongs_error():
    generator = np.random.default_rng(0)
    right, wrong = generator.normal(1, size=700), generator.normal(size=300)
    figure = measure(np.append(right, wrong), np.repeat([1.0, 0.0], [700, 300]))
    assert figure.value == pytest.approx(mannwhitneyu(right, wrong).statistic / 700 / 300)
    above = right[:, None] > wrong
    error = np.sqrt(above.mean(axis=1).var() / 700 + above.mean(axis=0).var() / 300)
    assert figure.high - figure.low == pytest.approx(2 * 1.96 * error, rel=0.02)


def test_verdicts_that_never_differ_cannot_be_predicted():
    assert measure(np.arange(20.0), np.ones(20)) is None
