"""Bootstrap intervals for the measuring scripts."""

import numpy as np
from numpy.typing import ArrayLike


def mean_with_interval(values: ArrayLike, counts: ArrayLike | None = None, sign: str = "") -> str:
    """The mean and its 95% interval. With `counts`, each value is the sum of a cluster."""
    sums = np.asarray(values, dtype=float)
    sizes = np.ones_like(sums) if counts is None else np.asarray(counts)
    draws = np.random.default_rng(0).integers(len(sums), size=(10_000, len(sums)))
    low, high = np.percentile(sums[draws].sum(1) / sizes[draws].sum(1), [2.5, 97.5])
    return f"{sums.sum() / sizes.sum():{sign}.1f} [{low:{sign}.1f}, {high:{sign}.1f}]"
