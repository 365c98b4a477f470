"""ROUGE-L (Lin 2004), from the best precision and the best recall over the references."""

from collections.abc import Sequence

_BETA = 1.2


def rouge_l(prediction: Sequence[str], references: Sequence[Sequence[str]]) -> float:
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
    return 100 * (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)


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
