import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qacap.study.statistics.alpha import agreement
from qacap.study.statistics.jackknife import Sample

LEVELS = ["nominal", "ordinal", "interval"]


def random_ratings(seed, raters=6, items=30, missing=0.5):
    """Raters by items, as the package wants them."""
    generator = np.random.default_rng(seed)
    table = np.round(generator.normal(size=items) + generator.normal(size=(raters, items))) ** 3
    table[generator.random(table.shape) < missing] = np.nan
    return table


def measure(table, level, items_a_photo=1):
    raters, items = np.nonzero(~np.isnan(table))
    return agreement(table[raters, items], items, items // items_a_photo, raters, level)


@given(st.integers(0, 1000), st.integers(3, 8), st.sampled_from(LEVELS))
def test_alpha_matches_the_krippendorff_package(seed, raters, level):
    table = random_ratings(seed, raters)
    expected = krippendorff.alpha(table, level_of_measurement=level)
    assert measure(table, level).alpha.value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("level", ["nominal", "interval"])
def test_the_interval_is_the_one_that_really_leaving_ratings_out_gives(level):
    table = random_ratings(0)
    table[:, (~np.isnan(table)).sum(axis=0) < 2] = np.nan
    raters, items = np.nonzero(~np.isnan(table))

    def without(groups):
        alphas = []
        for group in range(groups.max() + 1):
            rest = table.copy()
            rest[raters[groups == group], items[groups == group]] = np.nan
            alphas.append(krippendorff.alpha(rest, level_of_measurement=level))
        return np.array(alphas)

    alpha = measure(table, level, items_a_photo=2).alpha
    margin = Sample(items // 2, raters).spread(without, of_pairs=True).margin
    assert np.arctanh(alpha.high) - np.arctanh(alpha.value) == pytest.approx(
        margin / (1 - alpha.value**2)
    )


def test_alpha_is_undefined_without_pairs_or_without_variation():
    alone = measure(np.array([[1, np.nan], [np.nan, 2]]), "nominal")
    assert (alone.alpha, alone.items) == (None, 0)
    uniform = measure(np.array([[3, 3, 1], [3, 3, np.nan]]), "interval")
    assert (uniform.alpha, uniform.items) == (None, 2)


def test_a_rare_answer_gives_no_interval():
    table = (np.random.default_rng(0).random((3, 100)) < 0.03).astype(float)
    assert measure(table, "nominal").alpha.low is None


@pytest.mark.parametrize("level", LEVELS)
def test_perfect_agreement_is_1_and_claims_no_interval(level):
    alpha = measure(np.tile(np.arange(30) / 7, (3, 1)), level).alpha
    assert (alpha.value, alpha.low) == (pytest.approx(1), None)
