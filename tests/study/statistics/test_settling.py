import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qacap.metrics.intervals import Estimate
from qacap.study.statistics.measure_results import Outlook, outlook


def after(votes, rate, design_effect=1):
    margin = 1.96 * np.sqrt(design_effect * rate * (1 - rate) / votes)
    return outlook(Estimate(rate, rate - margin, rate + margin), votes, even=0.5, negligible=0.05)


@pytest.mark.parametrize(("rate", "textbook"), [(0.6, 194), (0.55, 783), (0.45, 783)])
def test_independent_votes_need_what_a_power_table_says(rate, textbook):
    assert 40 + after(40, rate).more == pytest.approx(textbook, rel=0.03)


def test_votes_that_share_photos_and_raters_count_for_less():
    assert 40 + after(40, 0.6, design_effect=2).more == pytest.approx(
        2 * (40 + after(40, 0.6).more), abs=2
    )


@pytest.mark.parametrize(("rate", "state"), [(0.6, "above"), (0.4, "below"), (0.51, "level")])
def test_a_settled_question_needs_no_more(rate, state):
    assert after(2000, rate) == Outlook(state, 0)


@given(st.floats(0.35, 0.65))
def test_the_votes_asked_for_would_settle_it(rate):
    assert after(30 + after(30, rate).more, rate).more == 0


def test_without_an_interval_nothing_is_promised():
    assert outlook(Estimate(1.0), 3, even=0.5, negligible=0.05) == Outlook("unknown", None)
