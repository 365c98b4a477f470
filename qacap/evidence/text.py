"""Reading a photo: find each line of print, turn it upright, and read its numbers twice."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from PIL import Image, ImageOps

from qacap.evidence.barcodes import read_barcodes
from qacap.evidence.line_box import LineBox
from qacap.evidence.ocr import Ocr, load_ocr
from qacap.photos.opening import resize_long_side
from qacap.reading import PhotoReading, TextLine

# Raise this when a photo would be read differently: readings kept on disk depend on it.
READER_VERSION = 1
# Lines are found in a small copy of the photo, and read from a large one. In pixels, the long side.
_FINDING_SIDES, _READING_SIDE = (480, 960), 2600
_GLANCE_SIDE = 640
# The largest lines are read, so that a page of small print takes seconds and not minutes.
MOST_LINES = 60
_PERSIST_WITH = 12  # the largest lines, which are tried in several ways
_KEPT_FROM, _RIGHT_WAY_FROM, _SURE_FROM = 0.6, 0.85, 0.97
# A line must be this many times as long as it is high for its shape to show which way it runs.
_LONG_LINE, _VERY_LONG_LINE = 2.2, 6
_STRETCH = 1.6
_DARK_BELOW = 100  # the grey level of the brightest part of the photo
_NUMBER_AND_UNIT = re.compile(r"[$£€¥₹]?\d+(?:[.,:/-]\d+)*(?: ?(?:%|(?:m?c?g|µg|kg|ml|iu)\b))?")

_LETTER_FOR_DIGIT = re.compile(r"\d[oO](?![zZfFcC])|(?<![a-zA-Z])[lIoO][.,]?\d")


@dataclass(frozen=True)
class _Attempt:
    box: LineBox
    stretch: float
    text: str
    confidence: float

    @property
    def has_words(self) -> bool:
        return self.confidence >= _KEPT_FROM and sum(map(str.isalpha, self.text)) >= 3

    @property
    def merit(self) -> float:
        """Confidence alone would favour a reading that skips the hard letters."""
        return sum(map(str.isalnum, self.text)) * (self.confidence - _KEPT_FROM)


def read_photo(photo: Image.Image) -> PhotoReading:
    """Read the print and the barcodes in a photo, whichever way up it is."""
    if max(photo.size) > _READING_SIDE:
        photo = resize_long_side(photo, _READING_SIDE)
    lit = _brightened(photo)
    photo, ocr = lit or photo, load_ocr()
    # A glance at a smaller copy spares a large photo with no print most of the work.
    is_large = max(photo.size) > _GLANCE_SIDE
    has_no_print = is_large and not _find_lines(ocr, resize_long_side(photo, _GLANCE_SIDE), 0)
    attempts = [] if has_no_print else _read_lines(ocr, photo, 0)
    # Print is found far better when it is upright.
    if turns := _usual_turn(attempts):
        attempts = max(_read_lines(ocr, photo, turns), attempts, key=_total_merit)
    turns = _usual_turn(attempts)

    kept = [each for each in attempts if _is_legible(each)]
    kept.sort(key=lambda each: each.box.place_on_page(turns or 0))
    lines = tuple(_as_line(ocr, photo, pieces) for pieces in _side_by_side(kept))
    return PhotoReading(lines, read_barcodes(photo), turns, was_brightened=lit is not None)


def _brightened(photo: Image.Image) -> Image.Image | None:
    """None if there is light enough."""
    brightest = np.percentile(np.asarray(resize_long_side(photo, 256).convert("L")), 99.5)
    gain = 230 / max(float(brightest), 8)
    return photo.point(lambda v: min(255, round(v * gain))) if brightest < _DARK_BELOW else None


def _read_lines(ocr: Ocr, photo: Image.Image, quarter_turns: int) -> list[_Attempt]:
    """Read the lines that are found once the photo is turned back by so many quarters."""
    boxes = sorted(_find_lines(ocr, photo, quarter_turns), key=lambda box: -box.thickness)
    attempts: list[_Attempt] = []
    # Long lines come first, because their shape shows which way the print runs.
    for rank, box in sorted(enumerate(boxes[:MOST_LINES]), key=lambda each: -each[1].slenderness):
        ways = _likely_ways(ocr, photo, box, quarter_turns or _usual_turn(attempts))
        attempts.append(_read_line(ocr, photo, ways, persist=rank < _PERSIST_WITH))
    return attempts


def _find_lines(ocr: Ocr, photo: Image.Image, quarter_turns: int) -> list[LineBox]:
    scale = float(np.clip(max(photo.size), *_FINDING_SIDES)) / max(photo.size)
    # The model takes sides that are multiples of 32.
    width, height = (max(32, 32 * round(side * scale / 32)) for side in photo.size)
    small = photo.resize((width, height)).rotate(90 * quarter_turns, expand=True)
    boxes = []
    for corners in ocr.find(small):
        shares = corners / np.array(small.size, np.float32)
        for _ in range(quarter_turns):
            shares = np.stack([1 - shares[:, 1], shares[:, 0]], axis=1)
        boxes.append(LineBox(np.asarray(shares * photo.size, np.float32)))
    return boxes


def _likely_ways(ocr: Ocr, photo: Image.Image, box: LineBox, usual: int | None) -> list[LineBox]:
    """The ways that a line may run, likeliest first."""
    along = box.lengthwise()
    ways = [
        along.turned(each) for each in ((0, 2) if box.slenderness >= _LONG_LINE else (0, 2, 1, 3))
    ]
    if any(way.quarter_turns == usual for way in ways):
        return sorted(ways, key=lambda way: way.quarter_turns != usual)
    # This model is quick but often wrong, so it only says what to try first.
    return [ways[1], ways[0], *ways[2:]] if ocr.is_upside_down(along.cut_from(photo)) else ways


def _read_line(ocr: Ocr, photo: Image.Image, ways: Sequence[LineBox], persist: bool) -> _Attempt:
    def read(way: LineBox, stretch: float) -> _Attempt:
        # The reader skips letters that are narrow, and a short box often holds narrow letters.
        stretch *= _STRETCH if way.slenderness < _VERY_LONG_LINE else 1
        return _Attempt(way, stretch, *ocr.read(way.cut_from(photo, stretch)))

    best = read(ways[0], 1)
    if not persist:
        return best
    for way in ways[1:]:
        if best.confidence >= _RIGHT_WAY_FROM and len(best.text) >= 2:
            break
        # A 6 is a 9 upside down, so only words can overrule the likeliest way.
        if (other := read(way, 1)).has_words and other.merit > best.merit:
            best = other
    if best.confidence < _SURE_FROM:
        best = max(best, read(best.box, _STRETCH), key=lambda each: each.merit)
    return best


def _usual_turn(attempts: Sequence[_Attempt]) -> int | None:
    """The way that most of the print runs, by area."""
    votes: Counter[int] = Counter()
    for each in attempts:
        if each.has_words and each.confidence >= _RIGHT_WAY_FROM:
            votes[each.box.quarter_turns] += round(each.box.length * each.box.height)
    return next((turns for turns, area in votes.items() if area > votes.total() / 2), None)


def _total_merit(attempts: Sequence[_Attempt]) -> float:
    return sum(each.merit for each in attempts if _is_legible(each))


def _is_legible(attempt: _Attempt) -> bool:
    """Almost any mark looks like some single character."""
    characters = sum(map(str.isalnum, attempt.text))
    return characters >= 1 and attempt.confidence >= (_KEPT_FROM if characters > 1 else 0.98)


def _side_by_side(attempts: Sequence[_Attempt]) -> list[list[_Attempt]]:
    """Gather the pieces of each line, so that "EXP" stays with its date and "5" with its "mg"."""
    sure = [each for each in attempts if each.confidence >= _RIGHT_WAY_FROM]
    lines = [[each] for each in attempts]
    for first, second in permutations(sure, 2):
        if first.box.leads_to(second.box):
            left = next((line for line in lines if line[-1] is first), None)
            right = next((line for line in lines if line[0] is second), None)
            if left and right and left is not right:
                left += right
                lines = [line for line in lines if line is not right]
    return lines


def _as_line(ocr: Ocr, photo: Image.Image, pieces: Sequence[_Attempt]) -> TextLine:
    return TextLine(
        " ".join(each.text for each in pieces),
        min(each.confidence for each in pieces),
        height=max(each.box.height for each in pieces) / max(photo.size),
        numbers_confirmed=all(_confirms_numbers(ocr, photo, each) for each in pieces),
        cut_at=tuple(side for each in pieces for side in each.box.cut_sides(photo)),
    )


def _confirms_numbers(ocr: Ocr, photo: Image.Image, attempt: _Attempt) -> bool:
    """Read again from other pixels: with a wider margin, in grey, and stretched."""
    numbers = _numbers(attempt.text)
    if _LETTER_FOR_DIGIT.search(attempt.text):
        return False
    if not numbers:
        return True
    # "250 mg" with its first digit out of the frame would be read as "50 mg" every time.
    starts_off, ends_off = attempt.box.ends_at_frame(photo.size)
    words = attempt.text.split()
    if (starts_off and _numbers(words[0])) or (ends_off and words[-1][-1].isdigit()):
        return False
    strip = attempt.box.widened().cut_from(photo, 1.2 * attempt.stretch)
    again, _ = ocr.read(ImageOps.autocontrast(strip.convert("L")))
    return _numbers(again) == numbers


def _numbers(text: str) -> list[str]:
    return [each.replace(" ", "") for each in _NUMBER_AND_UNIT.findall(text.lower())]
