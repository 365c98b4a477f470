"""Putting the pieces of print that were found in a photo into lines, paragraphs and columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from qacap.language.words import with_spaces
from qacap.reading import PhotoReading, TextLine

_JOINED_FROM = 0.85
# In heights of a line's box, which is about half as tall again as its letters.
_SAME_ROW, _SAME_PARAGRAPH, _WORD_GAP, _NUMBER_GAP = 0.4, 1.25, 0.9, 1.5
# A shorter mark that gives no text is more often a picture than a word.
_LEAST_UNREAD_LENGTH = 2.5


@dataclass(frozen=True)
class _Placed:
    """A line, and where it lies once the page is level and upright."""

    line: TextLine
    left: float
    right: float
    middle: float


def in_reading_order(scan: PhotoReading) -> PhotoReading:
    """Lay out a scan. Print that runs another way, as up a margin, comes after the rest."""
    lines: list[TextLine] = []
    unread = []
    for pieces in _by_direction(scan):
        above = None
        for each in _in_order([_joined(run) for row in _rows(pieces) for run in _runs(row)]):
            if each.line.text:
                continues = above is not None and _continues(above, each)
                text = with_spaces(each.line.text)
                lines.append(replace(each.line, text=text, continues=continues))
                above = each
            elif each.right - each.left >= _LEAST_UNREAD_LENGTH * each.line.height:
                unread.append(len(lines))
                above = None
            elif any(_ends_a_number(each, line) for line in pieces):
                unread.append(len(lines))
    return replace(scan, lines=tuple(lines), unread=tuple(unread))


def _ends_a_number(mark: _Placed, before: _Placed) -> bool:
    """However short, such a mark is likely to be more digits, as on a lottery ticket."""
    gap = complex(mark.left - before.right, mark.middle - before.middle)
    return before.line.text[-1:].isdigit() and abs(gap) < _NUMBER_GAP * before.line.height


def _ends(line: TextLine) -> tuple[complex, complex]:
    return complex(*line.ends[:2]), complex(*line.ends[2:])


def _by_direction(scan: PhotoReading) -> Iterator[list[_Placed]]:
    def direction(line: TextLine) -> complex:
        start, end = _ends(line)
        return end - start

    usual, groups = scan.quarter_turns or 0, defaultdict(list)
    for line in scan.lines:
        turns = max(range(4), key=lambda each: (direction(line) / 1j ** (usual + each)).real)
        # Nothing says which end of an illegible line is its start.
        groups[turns if line.text else turns % 2].append(line)
    for turns, lines in sorted(groups.items()):
        along = sum(direction(line) for line in lines if line.text) or 1j ** (usual + turns)
        level = abs(along) / along
        ends = ([each * level for each in _ends(line)] for line in lines)
        yield [
            _Placed(line, min(a.real, b.real), max(a.real, b.real), (a + b).imag / 2)
            for line, (a, b) in zip(lines, ends, strict=True)
        ]


def _rows(pieces: Sequence[_Placed]) -> list[list[_Placed]]:
    """From top to bottom, and each from left to right."""
    rows: list[list[_Placed]] = []
    for each in sorted(pieces, key=lambda each: each.middle):
        last = rows[-1][0] if rows else None
        if last and each.middle - last.middle < _SAME_ROW * min(each.line.height, last.line.height):
            rows[-1].append(each)
        else:
            rows.append([each])
    return [sorted(row, key=lambda each: each.left) for row in rows]


def _runs(row: Sequence[_Placed]) -> list[list[_Placed]]:
    """Gather the pieces of each line, so that "EXP" stays with its date and "5" with its "mg"."""
    runs = [[row[0]]]
    for first, second in pairwise(row):
        height, has_number = first.line.height, re.search(r"\d", first.line.text + second.line.text)
        is_near = (
            -0.5 < (second.left - first.right) / height < (_NUMBER_GAP if has_number else _WORD_GAP)
        )
        is_sure = min(first.line.confidence, second.line.confidence) >= _JOINED_FROM
        if is_near and is_sure and 0.7 < second.line.height / height < 1.4:
            runs[-1].append(second)
        else:
            runs.append([second])
    return runs


def _joined(run: Sequence[_Placed]) -> _Placed:
    pieces = [each.line for each in run]
    line = TextLine(
        " ".join(each.text for each in pieces),
        min(each.confidence for each in pieces),
        max(each.height for each in pieces),
        all(each.numbers_confirmed for each in pieces),
        tuple(side for each in pieces for side in each.cut_at),
        (*pieces[0].ends[:2], *pieces[-1].ends[2:]),
    )
    return replace(run[0], line=line, right=run[-1].right)


def _in_order(lines: Sequence[_Placed]) -> list[_Placed]:
    """Row by row, except that rows with a gutter between them are read column by column."""
    rows, ordered = _rows(lines), list[_Placed]()
    while rows:
        taken, block = 1, rows[0]
        columns = None
        for count in range(2, len(rows) + 1):
            above, (first, *beside) = block[-1], rows[count - 1]
            # A line alone after a space is the heading of what follows.
            if not beside and first.middle - above.middle > _SAME_PARAGRAPH * above.line.height:
                break
            block = block + rows[count - 1]
            if not (sides := _beside_a_gutter(block)) and count > 2:
                break
            if sides and _are_columns(*sides):
                taken, columns = count, sides
        ordered += [each for side in columns for each in _in_order(side)] if columns else rows[0]
        del rows[:taken]
    return ordered


def _beside_a_gutter(lines: Sequence[_Placed]) -> tuple[list[_Placed], list[_Placed]] | None:
    by_left = sorted(lines, key=lambda each: each.left)
    reach = by_left[0].right
    for at, each in enumerate(by_left):
        if each.left > reach:
            return by_left[:at], by_left[at:]
        reach = max(reach, each.right)
    return None


def _are_columns(left: Sequence[_Placed], right: Sequence[_Placed]) -> bool:
    """Prices beside a list, and letters before its items, belong to their rows."""

    def is_prose(side: Sequence[_Placed]) -> bool:
        wordy = sum(bool(re.match(r"\W*[^\W\d]{3}", each.line.text)) for each in side)
        return wordy >= max(2, len(side) / 2)

    return is_prose(left) and is_prose(right)


def _continues(above: _Placed, below: _Placed) -> bool:
    small, large = sorted((above.line.height, below.line.height))
    drop = (below.middle - above.middle) / (small + large) * 2
    is_under = below.left < above.right and above.left < below.right
    return small > 0.55 * large and (
        abs(drop) < _SAME_ROW or (is_under and 0 < drop < _SAME_PARAGRAPH)
    )
