"""Automatic scores of captions, and how far they agree with people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from qacap.caption import UNANSWERABLE
from qacap.metrics.intervals import Estimate, Floats
from qacap.metrics.inventions import invented_names, invented_objects
from qacap.metrics.ngrams import Integers, ReferenceNgrams, lengths
from qacap.metrics.scores import cider
from qacap.metrics.tokenizer import tokenize
from qacap.metrics.vqa import accuracy
from qacap.study.snapshot import FrozenCaption, StudyPhoto
from qacap.study.statistics.arrays import Answers
from qacap.study.statistics.jackknife import Sample, paired, renumber, sums_without, varies_enough

CaptionScores = Mapping[str, Floats]
"""By name, a value for each of a study's captions, with NaN where it is unknown."""
NO_SCORES: CaptionScores = {}
SCORE_TITLES = {"cider": "CIDEr", "photo_match": "photo match"}


@dataclass(frozen=True)
class Correlations:
    """Between a number and people's mean answer, over so many captions or pairs."""

    items: int
    pearson: Estimate
    spearman: Estimate
    kendall: Estimate
    """Tau-b, which has no interval."""


def own_scores(captions: Sequence[FrozenCaption], are_answers: bool = False) -> dict[str, Floats]:
    """Those that the study holds, or that follow from its references."""
    scores = {"confidence": np.array([c.confidence for c in captions], float)}
    if are_answers:
        scores["accuracy"] = np.array(list(map(_accuracy, captions)), float)
    else:
        inventions = cache(_inventions)  # a system often writes one caption under several noises
        scores |= {
            "cider": _cider(captions),
            "photo_match": np.array([each.photo_match for each in captions], float),
            "inventions": np.array([inventions(c.text, c.view.photo) for c in captions], float),
        }
    return {name: values for name, values in scores.items() if not np.isnan(values).all()}


def correlate(scores: Floats, values: Floats, answers: Answers) -> Correlations | None:
    """Each answer has a score and a value, and the means of each caption or pair are compared."""
    if not (known := ~np.isnan(scores)).any():
        return None
    judged, sizes = renumber(answers.judged[known])
    photos = answers.photos[known][np.unique(judged, return_index=True)[1]]
    first, second = (np.bincount(judged, each[known]) / sizes for each in (scores, values))
    return _correlations(first, second, photos, len(sizes))


def with_each_other(values: Floats, answers: Answers) -> Correlations | None:
    """Each rater's answer against the mean of the other raters' answers on the same thing."""
    if not len(answers):
        return None
    judgement, sizes = renumber(paired(answers.judged, answers.raters))
    own = np.bincount(judgement, values) / sizes
    answers = answers.take(np.unique(judgement, return_index=True)[1])
    judged, raters = renumber(answers.judged)
    shared = raters[judged] > 1
    others = (np.bincount(judged, own)[judged] - own)[shared] / (raters[judged][shared] - 1)
    return _correlations(own[shared], others, answers.photos[shared], int((raters > 1).sum()))


def _correlations(
    first: Floats, second: Floats, photos: Integers, items: int
) -> Correlations | None:
    first, second = (_significant(each) for each in (first, second))
    if items < 3 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    from scipy.stats import kendalltau, rankdata  # slow to import

    # A mean has no one rater, so only the photos are resampled.
    sample = Sample(photos, photos)
    return Correlations(
        items,
        pearson=_pearson(first, second, sample),
        spearman=_pearson(rankdata(first), rankdata(second), sample),
        kendall=Estimate(float(kendalltau(first, second).statistic)),
    )


def _significant(values: Floats) -> Floats:
    """In units of the largest, which no correlation depends on, and rounded so that equals tie."""
    scaled: Floats = (values / (np.abs(values).max(initial=0) or 1)).round(12)
    return scaled


def _pearson(first: Floats, second: Floats, sample: Sample) -> Estimate:
    x, y = first - first.mean(), second - second.mean()
    terms = np.array([np.ones(len(x)), x, y, x * x, y * y, x * y])

    def of(sums: Floats) -> Floats:
        x, y, xx, yy, xy = sums[1:] / sums[0]
        coefficient: Floats = (xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y))
        return coefficient

    value = float(np.clip(of(terms.sum(axis=1)), -1, 1))
    return sample.correlation(value, lambda groups: of(sums_without(terms, groups)))


def _accuracy(answer: FrozenCaption) -> float | None:
    people = answer.view.photo.references
    return accuracy(answer.text or UNANSWERABLE, people) if people else None


def _inventions(text: str, photo: StudyPhoto) -> int | None:
    """The objects, names and numbers that neither the references nor the page's text bear out."""
    if not photo.references:
        return None
    names = invented_names(text, [*photo.references, photo.context])
    return len(invented_objects(text, photo.references)) + len(names)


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


def concordance(predictor: Floats, verdicts: Floats, sample: Sample) -> Estimate | None:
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
        return Estimate(float(share))
    # Each pair holds two verdicts, so leaving one out moves the share twice as far as a mean.
    return sample.bounded_mean(2 * agreeing / pairs - share, pairs)


def _below(counts: Floats) -> Floats:
    return np.cumsum(counts) - counts / 2
