"""Translation edit rate (Snover et al. 2006), with the alignment that marks each word."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from qacap.metrics.tokenizer import tokenize

_LONGEST_SHIFT = 10


@dataclass(frozen=True)
class Alignment:
    edits: int
    matched: list[bool]  # for each word, in the order given


def right_words(words: Sequence[str], references: Sequence[str]) -> list[bool]:
    """Whether each word is matched in the reference with the lowest edit rate."""
    pieces = list(map(tokenize, words))
    tokens = [token for word in pieces for token in word]
    best, lowest = Alignment(len(tokens), [False] * len(tokens)), inf
    for reference in filter(None, map(tokenize, references)):
        # No order of the words needs fewer edits than this, and most references stop here.
        shared = (Counter(tokens) & Counter(reference)).total()
        if (max(len(tokens), len(reference)) - shared) / len(reference) < lowest:
            found = align(tokens, reference)
            if found.edits / len(reference) < lowest:
                best, lowest = found, found.edits / len(reference)
    matched = iter(best.matched)
    return [all([next(matched) for _ in word]) for word in pieces]  # noqa: C419 (must not stop early)


def align(words: Sequence[str], reference: Sequence[str]) -> Alignment:
    """Move the run of words that saves most edits, while any does, as Tercom does."""
    order, shifts = list(range(len(words))), 0
    while True:
        current = [words[at] for at in order]
        table = _distances(current, reference)
        partners, places = _trace(table, current, reference)
        candidates = (
            (
                table[-1][-1] - _distances([current[at] for at in moved], reference)[-1][-1],
                rank,
                moved,
            )
            for rank, moved in _shifts(current, reference, partners, places)
        )
        saved, _, moved = max(candidates, default=(0, (), []))
        if saved <= 0:
            matched = {order[at] for at in partners}
            return Alignment(shifts + table[-1][-1], [at in matched for at in range(len(words))])
        order, shifts = [order[at] for at in moved], shifts + 1


def _distances(words: Sequence[str], reference: Sequence[str]) -> list[list[int]]:
    table = [list(range(len(reference) + 1))]
    for word in words:
        above, row = table[-1], [len(table)]
        for at, wanted in enumerate(reference):
            row.append(min(above[at] + (word != wanted), above[at + 1] + 1, row[-1] + 1))
        table.append(row)
    return table


def _trace(
    table: list[list[int]], words: Sequence[str], reference: Sequence[str]
) -> tuple[dict[int, int], list[int]]:
    """Each matched word's partner, and for each reference word the last word at or before it."""
    partners, places = {}, [-1] * len(reference)
    row, column = len(words), len(reference)
    while row and column:
        same = words[row - 1] == reference[column - 1]
        places[column - 1] = row - 1
        if table[row][column] == table[row - 1][column - 1] + (not same):
            row, column = row - 1, column - 1
            if same:
                partners[row] = column
        elif table[row][column] == table[row - 1][column] + 1:
            row -= 1
        else:
            column -= 1
    return partners, places


def _shifts(
    words: Sequence[str], reference: Sequence[str], partners: dict[int, int], places: list[int]
) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    """Each order worth trying, with its rank: longer runs first, then earlier ones."""
    taken = set(partners.values())
    for start, target, length in _shared_runs(words, reference):
        run = range(start, start + length)
        in_place = all(at in partners for at in run) or places[target] in run
        if in_place or taken.issuperset(range(target, target + length)):
            continue
        rest = [at for at in range(len(words)) if at not in run]
        for before in {
            places[at] + 1 if at >= 0 else 0 for at in range(target - 1, target + length)
        }:
            gap = before - length if before > run.stop else before
            yield (length, -start, -before), [*rest[:gap], *run, *rest[gap:]]


def _shared_runs(words: Sequence[str], reference: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    for start in range(len(words)):
        for target in range(len(reference)):
            pairs = zip(words[start : start + _LONGEST_SHIFT], reference[target:], strict=False)
            for length, (word, wanted) in enumerate(pairs, 1):
                if word != wanted:
                    break
                yield start, target, length
