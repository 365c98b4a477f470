"""Putting the pieces of print that were found in a photo into lines, in reading order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from qacap.language.words import with_spaces
from qacap.reading import PhotoReading, TextLine

_JOINED_FROM = 0.85


def in_reading_order(scan: PhotoReading) -> PhotoReading:
    """Join the pieces of each line, and put the lines in order."""
    upright = (-1j) ** (scan.quarter_turns or 0)
    pieces = sorted((e for e in scan.lines if e.text), key=lambda e: (sum(_ends(e)) * upright).imag)
    return replace(scan, lines=tuple(map(_as_line, _side_by_side(pieces))))


def _ends(line: TextLine) -> tuple[complex, complex]:
    return complex(*line.ends[:2]), complex(*line.ends[2:])


def _side_by_side(pieces: Sequence[TextLine]) -> list[list[TextLine]]:
    """Gather the pieces of each line, so that "EXP" stays with its date and "5" with its "mg"."""
    lines = [[each] for each in pieces]
    for first, second in permutations((e for e in pieces if e.confidence >= _JOINED_FROM), 2):
        if _leads_to(first, second):
            left = next((line for line in lines if line[-1] is first), None)
            right = next((line for line in lines if line[0] is second), None)
            if left and right and left is not right:
                left += right
                lines = [line for line in lines if line is not right]
    return lines


def _leads_to(first: TextLine, second: TextLine) -> bool:
    (start, end), (next_start, next_end) = _ends(first), _ends(second)
    level = (end - start).conjugate() / abs(end - start)
    gap = (next_start - end) * level / first.height  # in letter heights: ahead, down
    way = (next_end - next_start) * level
    alike = way.real > abs(way.imag) and 0.7 < second.height / first.height < 1.4
    return alike and -0.2 < gap.real < 1.5 and abs(gap.imag) < 0.3


def _as_line(pieces: Sequence[TextLine]) -> TextLine:
    return TextLine(
        with_spaces(" ".join(each.text for each in pieces)),
        min(each.confidence for each in pieces),
        max(each.height for each in pieces),
        all(each.numbers_confirmed for each in pieces),
        tuple(side for each in pieces for side in each.cut_at),
        (*pieces[0].ends[:2], *pieces[-1].ends[2:]),
    )
