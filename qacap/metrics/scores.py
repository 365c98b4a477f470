"""BLEU, ROUGE-L and CIDEr-D for a set of captions, times 100, with intervals."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from qacap.metrics import intervals
from qacap.metrics.bleu import bleu
from qacap.metrics.cider import cider
from qacap.metrics.intervals import Estimate, Floats, Statistic, bootstrap, mean_statistic
from qacap.metrics.ngrams import ReferenceNgrams, lengths
from qacap.metrics.rouge import rouge_l
from qacap.metrics.tokenizer import tokenize
from qacap.metrics.writing_systems import script_warnings
from qacap.version import VERSION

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
    counts = sorted({len(captions) for captions in references.tokens})
    # Sorted, because the order of images and of captions changes no score.
    content = json.dumps(sorted(sorted(captions) for captions in references.tokens))
    fields = {
        "images": len(references.tokens),
        "refs": counts[0] if len(counts) == 1 else f"{counts[0]}-{counts[-1]}",
        "refs-sha256": hashlib.sha256(content.encode()).hexdigest()[:8],
        "tok": "ptb",
        "case": "lower",
        "punct": "dropped",
        "bleu": "closest",
        "cider": "d",
        "idf": "scored-set",
        "runs": runs,
        "resamples": intervals.RESAMPLES,
        "seed": intervals.SEED,
        "qacap": VERSION,
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())


def _words(tokens: Sequence[str]) -> list[str]:
    """pycocoevalcap's BLEU and CIDEr split a token such as "1 1/2", which its ROUGE keeps whole."""
    return " ".join(tokens).split()
