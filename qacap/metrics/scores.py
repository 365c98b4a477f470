"""BLEU, ROUGE-L and CIDEr-D for a set of captions, times 100, with intervals."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qacap.metrics import intervals
from qacap.metrics.intervals import Estimate, Floats, Statistic, bootstrap, mean_statistic
from qacap.metrics.ngrams import Counts, Integers, Overlap, ReferenceNgrams, lengths
from qacap.metrics.tokenizer import script_warnings, tokenize
from qacap.version import VERSION

_CIDER_LENGTH_SIGMA = 6
_CIDER_SCALE = 10 * 100  # CIDEr-D's own factor, then the papers'
_ROUGE_BETA = 1.2

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Measurements:
    """What one run's scores are made from, image by image."""

    statistics: Mapping[str, Statistic]

    @property
    def cider_of_each(self) -> Floats:
        return self.statistics["cider"].rows[:, 0]

    def subset(self, indices: Sequence[int] | NDArray[np.integer]) -> "Measurements":
        """Some of the images, by position. CIDEr keeps the whole set's IDF."""
        return Measurements(
            {
                name: replace(statistic, rows=statistic.rows[list(indices)])
                for name, statistic in self.statistics.items()
            }
        )


class References:
    """Each image's reference captions, tokenised and counted once. CIDEr's IDF comes from them."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        if not references or not all(references):
            raise ValueError("Scoring needs at least one image, and a reference for every image.")
        if len(references) == 1:
            log.warning(
                "With one image, CIDEr is 0 whatever the caption says, because it weighs words by "
                "how rare they are among the scored images. Intervals need more images too."
            )
        for warning in script_warnings(list(chain.from_iterable(references))):
            log.warning("%s", warning)
        self.tokens = [[tokenize(caption) for caption in captions] for captions in references]
        words = [_words(tokens) for tokens in chain.from_iterable(self.tokens)]
        self._lengths = lengths(words)
        self._image_of_reference = np.repeat(np.arange(len(references)), lengths(references))
        self._ngrams = ReferenceNgrams(words, self._image_of_reference)

    def measure(self, predictions: Sequence[str]) -> Measurements:
        """Compare one caption for each image, in the references' order. An empty one scores 0."""
        tokens = [tokenize(prediction) for prediction in predictions]
        rouge = [rouge_l(*pair) for pair in zip(tokens, self.tokens, strict=True)]
        words = [_words(prediction) for prediction in tokens]
        overlaps = list(self._ngrams.overlaps(words))
        counted = overlaps, lengths(words), self._lengths, self._image_of_reference
        return Measurements(
            {
                **bleu(*counted),
                "rouge_l": mean_statistic(rouge),
                "cider": mean_statistic(cider(*counted)),
            }
        )


def estimate(runs: Sequence[Measurements]) -> dict[str, Estimate]:
    """Each score's mean over `runs`: one system's training seeds, on the same images."""
    return bootstrap([run.statistics for run in runs])


def estimate_difference(
    runs: Sequence[Measurements], baseline_runs: Sequence[Measurements]
) -> dict[str, Estimate]:
    """Each score of `runs` minus that of `baseline_runs`, paired over images."""
    if not baseline_runs:
        raise ValueError("A difference needs at least one baseline run.")
    return bootstrap([run.statistics for run in runs], [run.statistics for run in baseline_runs])


def signature(references: References, runs: int = 1) -> str:
    """What a score depends on besides the predictions. Compare scores whose signatures agree."""
    words = {"tok": "ptb", "case": "lower", "punct": "dropped"}
    scores = {"bleu": "closest", "cider": "d", "idf": "scored-set"}
    return signed(references.tokens, words | scores, runs)


def signed(references: Sequence[Sequence[Any]], method: Mapping[str, str], runs: int) -> str:
    """A signature, from each image's references in the form in which they are compared."""
    counts = sorted({len(each) for each in references})
    # Sorted, because the order of images and of references changes no score.
    content = json.dumps(sorted(sorted(each) for each in references))
    fields = {
        "images": len(references),
        "refs": counts[0] if len(counts) == 1 else f"{counts[0]}-{counts[-1]}",
        "refs-sha256": hashlib.sha256(content.encode()).hexdigest()[:8],
        **method,
        "runs": runs,
        "resamples": intervals.RESAMPLES,
        "seed": intervals.SEED,
        "qacap": VERSION,
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())


def _words(tokens: Sequence[str]) -> list[str]:
    """pycocoevalcap's BLEU and CIDEr split a token such as "1 1/2", which its ROUGE keeps whole."""
    return " ".join(tokens).split()


def bleu(
    overlaps: Sequence[Overlap],
    prediction_lengths: Integers,
    reference_lengths: Integers,
    image_of_reference: Integers,
) -> dict[str, Statistic]:
    """Corpus BLEU (Papineni et al. 2002), with the closest reference length and no smoothing."""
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
        statistics[f"bleu{length}"] = Statistic(np.column_stack(columns).astype(float), _bleu_of)
    return statistics


def _bleu_of(totals: Floats) -> Floats:
    """`totals` holds pairs: the two lengths, then matched and predicted n-grams of each length."""
    # pycocoevalcap's guards against zero, which show in the scores of very small sets.
    ratios = (totals[0::2] + 1e-15) / (totals[1::2] + 1e-9)
    length_ratio, precisions = ratios[0], ratios[1:]
    brevity_penalty = np.exp(np.minimum(0, 1 - 1 / length_ratio))
    score: Floats = 100 * brevity_penalty * precisions.prod(axis=0) ** (1 / len(precisions))
    return score


def cider(
    overlaps: Sequence[Overlap],
    prediction_lengths: Integers,
    reference_lengths: Integers,
    image_of_reference: Integers,
) -> Floats:
    """Each image's CIDEr-D (Vedantam et al. 2015)."""
    images = len(prediction_lengths)
    similarity = np.mean(
        [_clipped_cosines(overlap, images, image_of_reference) for overlap in overlaps], axis=0
    )
    gaps = reference_lengths - prediction_lengths[image_of_reference]
    similarity *= np.exp(-(gaps**2) / (2 * _CIDER_LENGTH_SIGMA**2))
    return (
        _CIDER_SCALE * np.bincount(image_of_reference, similarity) / np.bincount(image_of_reference)
    )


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


def rouge_l(prediction: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """ROUGE-L (Lin 2004), from the best precision and the best recall over the references."""
    places: dict[str, int] = {}
    for place, word in enumerate(prediction):
        places[word] = places.get(word, 0) | 1 << place

    precision = recall = 0.0
    for reference in references:
        if common := _longest_common_subsequence(places, len(prediction), reference):
            precision = max(precision, common / len(prediction))
            recall = max(recall, common / len(reference))
    if not recall:
        return 0.0
    return 100 * (1 + _ROUGE_BETA**2) * precision * recall / (recall + _ROUGE_BETA**2 * precision)


def _longest_common_subsequence(places: dict[str, int], length: int, other: Sequence[str]) -> int:
    """The usual table, with a whole row in one integer: each zero bit is a step up.

    `places` has, for each word of a sentence of `length` words, a bit wherever it stands.
    """
    row = ones = (1 << length) - 1
    for word in other:
        if word in places:
            matches = row & places[word]
            row = (row + matches) | (row - matches)
    return length - (row & ones).bit_count()
