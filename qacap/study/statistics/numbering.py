"""Turning names into the numbers that arrays hold."""

from collections.abc import Hashable, Iterable

import numpy as np

from qacap.metrics.ngrams import Integers


def number(names: Iterable[Hashable]) -> Integers:
    """Count from 0, giving equal names the same number."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.int64)


def count_distinct(numbers: Integers) -> int:
    """Of numbers of 0 or more."""
    return int(np.count_nonzero(np.bincount(numbers)))


def renumber(numbers: Integers) -> tuple[Integers, Integers]:
    """Close the gaps among numbers of 0 or more, keeping their order, and count each.

    With `np.unique`, sorting took half the time of a large report.
    """
    if numbers.max() > 8 * len(numbers):
        order = np.argsort(numbers, kind="stable")  # quick on numbers that are already in order
        dense = np.empty_like(numbers)
        dense[order] = np.cumsum(np.diff(numbers[order], prepend=-1) > 0) - 1
    else:
        dense = (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
    return dense, np.bincount(dense)
