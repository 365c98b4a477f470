"""What is known of a caption before anyone rates it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from qacap.metrics.cider import cider
from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import ReferenceNgrams, lengths
from qacap.metrics.tokenizer import tokenize
from qacap.study.snapshot import FrozenCaption

PREDICTORS = ("confidence", "cider")


def predictors_of(captions: Sequence[FrozenCaption]) -> Floats:
    """A row for each caption and a column for each of `PREDICTORS`, with NaN where unknown."""
    confidence = np.array([caption.confidence for caption in captions], dtype=float)
    return np.column_stack([confidence, _cider(captions)])


def _cider(captions: Sequence[FrozenCaption]) -> Floats:
    """As `qacap score` gives it, with the IDF of all the photos that have references."""
    scores = np.full(len(captions), np.nan)
    photos = {each.view.photo.id: each.view.photo.references for each in captions}
    places = {photo: place for place, photo in enumerate(filter(photos.get, photos))}
    # With one photo every word's IDF is 0.
    if len(places) < 2:
        return scores
    references = [_words(text) for photo in places for text in photos[photo]]
    owners = np.repeat(np.arange(len(places)), lengths([photos[photo] for photo in places]))
    ngrams = ReferenceNgrams(references, owners)

    runs: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for index, caption in enumerate(captions):
        if caption.view.photo.id in places:
            runs[caption.system, caption.view.condition][places[caption.view.photo.id]] = index
    for run in runs.values():
        words = [_words(captions[run[at]].text) if at in run else [] for at in places.values()]
        of_photos = cider(list(ngrams.overlaps(words)), lengths(words), lengths(references), owners)
        scores[list(run.values())] = of_photos[list(run)]
    # Rounded, so that equal scores tie.
    return scores.round(9)


def _words(text: str) -> list[str]:
    return " ".join(tokenize(text)).split()
