"""CIDEr-D (Vedantam et al. 2015)."""

from collections.abc import Sequence

import numpy as np

from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import Counts, Integers, Overlap

_LENGTH_SIGMA = 6
_SCALE = 10 * 100  # CIDEr-D's own factor, then the papers'


def cider(
    overlaps: Sequence[Overlap],
    prediction_lengths: Integers,
    reference_lengths: Integers,
    image_of_reference: Integers,
) -> Floats:
    """Each image's score."""
    images = len(prediction_lengths)
    similarity = np.mean(
        [_clipped_cosines(overlap, images, image_of_reference) for overlap in overlaps], axis=0
    )
    gaps = reference_lengths - prediction_lengths[image_of_reference]
    similarity *= np.exp(-(gaps**2) / (2 * _LENGTH_SIGMA**2))
    return _SCALE * np.bincount(image_of_reference, similarity) / np.bincount(image_of_reference)


def _clipped_cosines(overlap: Overlap, images: int, image_of_reference: Integers) -> Floats:
    """How like each reference its image's prediction is, as vectors of TF-IDF weights."""

    def dot(counts: Counts, other: Integers, sentences: int) -> Floats:
        idf = np.log(images / np.maximum(counts.images_with_ngram, 1))
        return np.bincount(counts.sentence, counts.count * other * idf**2, sentences).astype(float)

    references, predictions = overlap.references, overlap.predictions
    clipped = np.minimum(overlap.count_in_prediction, references.count)
    shared = dot(references, clipped, len(image_of_reference))
    norms = np.sqrt(
        dot(references, references.count, len(image_of_reference))
        * dot(predictions, predictions.count, images)[image_of_reference]
    )
    cosines: Floats = shared / np.where(norms > 0, norms, 1)
    return cosines
