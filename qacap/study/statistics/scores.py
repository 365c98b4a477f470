"""Automatic scores of captions, and how far they agree with people."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import ReferenceNgrams, lengths
from qacap.metrics.scores import cider
from qacap.metrics.tokenizer import tokenize
from qacap.study.snapshot import FrozenCaption
from qacap.study.statistics.jackknife import Figure, Sample, varies_enough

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
