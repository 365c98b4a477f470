import numpy as np

from scripts.measure.interval_coverage import Scenario, coverage


def test_intervals_hold_the_truth_about_95_times_in_100():
    """A short run of the script, which is only precise enough to catch a broken method."""
    found = coverage(Scenario(photos=40, raters=10), studies=120, photos_for_truth=4000)
    covered = {name: share for name, (share, _) in found.items()}
    assert {name: share for name, share in covered.items() if share < 0.88} == {}
    assert 0.935 < np.mean([*covered.values()]) < 0.97
