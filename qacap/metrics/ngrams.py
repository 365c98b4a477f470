"""Counting n-grams in arrays, and lining a prediction's up with those of its references."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Sentences = Sequence[Sequence[str]]

LONGEST = 4
_PAIR = 2**32  # `first * _PAIR + second` sorts and compares two numbers as one


@dataclass(frozen=True, eq=False)
class Counts:
    """Entry i says that `sentence[i]` holds an n-gram `count[i]` times."""

    sentence: Integers
    count: Integers
    images_with_ngram: Integers
    """How many images have that n-gram in a reference."""


@dataclass(frozen=True, eq=False)
class Overlap:
    """The n-grams of one length, in the references and in one prediction for each image."""

    references: Counts
    predictions: Counts
    count_in_prediction: Integers
    """For each entry of `references`, the n-gram's count in that image's prediction."""
    most_in_a_reference: Integers
    """For each entry of `predictions`, the n-gram's highest count in that image's references."""


class ReferenceNgrams:
    """The references' n-grams, counted once for any number of systems."""

    def __init__(self, references: Sentences, image_of_reference: Integers) -> None:
        self._word_numbers: dict[str, int] = {}
        self._tables: list[_Table] = []
        words = _number_words(references, self._word_numbers)
        prefixes = np.zeros_like(words)
        for starts, last_words, sentence in _windows(references, words):
            keys, ngram = np.unique(prefixes[starts] * _PAIR + last_words, return_inverse=True)
            prefixes[starts] = ngram
            self._tables.append(_Table(keys, sentence, ngram, image_of_reference))

    def overlaps(self, predictions: Sentences) -> Iterator[Overlap]:
        """The overlap in unigrams, then bigrams, and so on."""
        words = _number_words(predictions, dict(self._word_numbers))
        prefixes = np.zeros_like(words)
        for table, (starts, last_words, image) in zip(
            self._tables, _windows(predictions, words), strict=True
        ):
            ngram = table.number(prefixes[starts] * _PAIR + last_words)
            prefixes[starts] = ngram
            yield table.overlap(image, ngram)


class _Table:
    """The references' n-grams of one length. An n-gram's number is its place among `keys`."""

    def __init__(
        self, keys: Integers, sentence: Integers, ngram: Integers, image_of_sentence: Integers
    ) -> None:
        self._keys = keys
        entries, count = np.unique(sentence * _PAIR + ngram, return_counts=True)
        sentence, ngram = np.divmod(entries, _PAIR)
        self._image_ngrams, self._image_ngram_of_entry = np.unique(
            image_of_sentence[sentence] * _PAIR + ngram, return_inverse=True
        )
        self._most = np.zeros_like(self._image_ngrams)
        np.maximum.at(self._most, self._image_ngram_of_entry, count)
        self._images_with_ngram = np.bincount(self._image_ngrams % _PAIR)
        self._counts = Counts(sentence, count, self._images_with_ngram[ngram])

    def number(self, keys: Integers) -> Integers:
        """N-grams that no reference has are numbered after the rest: CIDEr's norm counts them."""
        numbers, known = _find(keys, self._keys)
        numbers[~known] = len(self._keys) + np.unique(keys[~known], return_inverse=True)[1]
        return numbers

    def overlap(self, image: Integers, ngram: Integers) -> Overlap:
        entries, count = np.unique(image * _PAIR + ngram, return_counts=True)
        image, ngram = np.divmod(entries, _PAIR)
        known = ngram < len(self._keys)
        images_with_ngram = np.zeros_like(count)
        images_with_ngram[known] = self._images_with_ngram[ngram[known]]

        places, shared = _find(entries, self._image_ngrams)
        predicted, most = np.zeros_like(self._most), np.zeros_like(count)
        predicted[places[shared]] = count[shared]
        most[shared] = self._most[places[shared]]
        return Overlap(
            references=self._counts,
            predictions=Counts(image, count, images_with_ngram),
            count_in_prediction=predicted[self._image_ngram_of_entry],
            most_in_a_reference=most,
        )


def lengths(sentences: Sentences) -> Integers:
    """Count the words of each sentence."""
    return np.array([len(sentence) for sentence in sentences], dtype=np.int64)


def _number_words(sentences: Sentences, numbers: dict[str, int]) -> Integers:
    """All the sentences' words in a row, as numbers. New words are added to `numbers`."""
    words = chain.from_iterable(sentences)
    return np.array([numbers.setdefault(word, len(numbers)) for word in words], dtype=np.int64)


def _windows(
    sentences: Sentences, words: Integers
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """For each length of n-gram: where each one starts, its last word, and its sentence."""
    sizes = lengths(sentences)
    sentence = np.repeat(np.arange(len(sizes)), sizes)
    words_left = np.cumsum(sizes)[sentence] - np.arange(len(words))
    for length in range(1, LONGEST + 1):
        starts = np.flatnonzero(words_left >= length)
        yield starts, words[starts + length - 1], sentence[starts]


def _find(wanted: Integers, ordered: Integers) -> tuple[Integers, NDArray[np.bool_]]:
    """Each wanted value's place in a sorted array, and whether it is really there."""
    places = np.searchsorted(ordered, wanted)
    return places, np.append(ordered, -1)[places] == wanted
