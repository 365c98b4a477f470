"""How often a number, such as confidence or CIDEr, puts two captions in the order people did."""

import numpy as np

from qacap.metrics.intervals import Floats
from qacap.study.statistics.jackknife import Figure, Sample, varies_enough


def concordance(predictor: Floats, verdicts: Floats, sample: Sample) -> Figure | None:
    """Harrell's C over all pairs of unequal verdicts. For yes-or-no ones it is the AUROC.

    A tie in the predictor counts half. None if the verdicts are all the same.
    """
    levels = np.unique(verdicts)
    if len(levels) < 2:
        return None
    distinct, rank = np.unique(predictor, return_inverse=True)
    everyone, lower = np.bincount(rank), np.zeros(len(distinct))
    agreeing, pairs = np.zeros(len(rank)), np.zeros(len(rank))
    for level in levels:
        here = np.flatnonzero(verdicts == level)
        same = np.bincount(rank[here], minlength=len(distinct))
        higher = everyone - lower - same
        agreeing[here] = (_below(lower) + higher.sum() - _below(higher))[rank[here]]
        pairs[here] = len(rank) - len(here)
        lower += same
    share = agreeing.sum() / pairs.sum()
    if not varies_enough(verdicts):
        return Figure(float(share))
    # Each pair holds two verdicts, so leaving one out moves the share twice as far as a mean.
    return sample.bounded_mean(2 * agreeing / pairs - share, pairs)


def _below(counts: Floats) -> Floats:
    return np.cumsum(counts) - counts / 2
