"""METEOR 1.5's formula for English (Denkowski and Lavie 2014), over the counts that Java gives.

A set's METEOR comes from its summed counts, not from its captions' scores, so a bootstrap needs
the formula here.
"""

import numpy as np

from qacap.metrics.intervals import Floats, Statistic

_RECALL_WEIGHT = 0.85
_PENALTY_EXPONENT = 0.2
_HIGHEST_PENALTY = 0.6
_CONTENT_WEIGHT = 0.75
_MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # exact, stem, synonym, paraphrase


def meteor_statistic(counts: Floats) -> Statistic:
    """`counts` has METEOR's 23 numbers for each image. Most are pairs: prediction, reference."""
    words, function_words = counts[:, 0:2], counts[:, 2:4]
    content_matches, function_matches = counts[:, 4:20].reshape(-1, 4, 2, 2).transpose(2, 0, 3, 1)
    chunks, matched_words = counts[:, 20], counts[:, 21:23]

    # A caption that matches whole and in order is not fragmented at all.
    whole = (matched_words == words).all(axis=1) & (chunks == 1)
    columns = [
        _weigh(content_matches, function_matches) @ _MATCH_WEIGHTS,
        _weigh(words - function_words, function_words),
        np.where(whole, 0, chunks),
        matched_words.mean(axis=1),
    ]
    return Statistic(np.column_stack(columns), _score)


def _weigh(content: Floats, function: Floats) -> Floats:
    return _CONTENT_WEIGHT * content + (1 - _CONTENT_WEIGHT) * function


def _score(totals: Floats) -> Floats:
    matches, lengths, chunks, matched_words = totals[0:2], totals[2:4], totals[4], totals[5]
    with np.errstate(invalid="ignore"):  # no match at all gives 0 / 0, and scores 0
        precision, recall = matches / lengths
        blend = _RECALL_WEIGHT * precision + (1 - _RECALL_WEIGHT) * recall
        penalty = _HIGHEST_PENALTY * (chunks / matched_words) ** _PENALTY_EXPONENT
        score: Floats = np.nan_to_num(100 * precision * recall / blend * (1 - penalty))
    return score
