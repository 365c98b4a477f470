"""Corpus BLEU (Papineni et al. 2002), with the closest reference length and no smoothing."""

from collections.abc import Sequence

import numpy as np

from qacap.metrics.intervals import Floats, Statistic
from qacap.metrics.ngrams import Integers, Overlap


def bleu(
    overlaps: Sequence[Overlap],
    prediction_lengths: Integers,
    reference_lengths: Integers,
    image_of_reference: Integers,
) -> dict[str, Statistic]:
    images = len(prediction_lengths)
    gaps = np.abs(reference_lengths - prediction_lengths[image_of_reference])
    # Of two references that are equally close, the shorter counts.
    closest_first = np.lexsort((reference_lengths, gaps, image_of_reference))
    closest = closest_first[np.searchsorted(image_of_reference, np.arange(images))]

    columns = [prediction_lengths, reference_lengths[closest]]
    statistics = {}
    for length, overlap in enumerate(overlaps, start=1):
        clipped = np.minimum(overlap.predictions.count, overlap.most_in_a_reference)
        columns.append(np.bincount(overlap.predictions.sentence, clipped, images))
        columns.append(np.maximum(prediction_lengths - length + 1, 0))
        statistics[f"bleu{length}"] = Statistic(np.column_stack(columns).astype(float), _score)
    return statistics


def _score(totals: Floats) -> Floats:
    """`totals` holds pairs: the two lengths, then matched and predicted n-grams of each length."""
    # pycocoevalcap's guards against zero, which show in the scores of very small sets.
    ratios = (totals[0::2] + 1e-15) / (totals[1::2] + 1e-9)
    length_ratio, precisions = ratios[0], ratios[1:]
    brevity_penalty = np.exp(np.minimum(0, 1 - 1 / length_ratio))
    score: Floats = 100 * brevity_penalty * precisions.prod(axis=0) ** (1 / len(precisions))
    return score
