"""Counts as the measuring scripts report them."""

from collections.abc import Sequence

from scipy.stats import binomtest


def count(happened: Sequence[bool]) -> str:
    """How many of how many, with Wilson's 95% interval for the share."""
    if not happened:
        return "-"
    low, high = binomtest(sum(happened), len(happened)).proportion_ci(method="wilson")
    return f"{sum(happened)} of {len(happened)} ({low:.0%} to {high:.0%})"
