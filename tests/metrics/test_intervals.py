import tracemalloc

import numpy as np
import pytest

from qacap.metrics.intervals import mean_estimate


def test_a_means_interval_is_near_the_normal_one_and_repeats():
    values = np.random.default_rng(1).normal(50, 10, 400)
    estimate = mean_estimate(values)
    margin = 1.96 * values.std() / 20
    assert estimate.value == pytest.approx(values.mean())
    assert estimate.low == pytest.approx(values.mean() - margin, abs=0.05)
    assert estimate.high == pytest.approx(values.mean() + margin, abs=0.05)
    assert mean_estimate(values) == estimate


def test_clusters_are_weighed_by_size_and_resampled_whole():
    estimate = mean_estimate([90, 0], counts=[90, 10])
    assert (estimate.value, estimate.low, estimate.high) == (0.9, 0, 1)


def test_resamples_are_not_all_held_at_once():
    tracemalloc.start()
    mean_estimate(np.arange(2000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6  # all the draws would take 160 MB
