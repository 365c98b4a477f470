"""Reading a photo: find each line of print, turn it upright, and read its numbers twice."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from qacap.evidence.layout import in_reading_order
from qacap.evidence.line_box import LineBox
from qacap.evidence.ocr import Ocr, load_ocr
from qacap.photos.opening import resize_long_side
from qacap.reading import Barcode, PhotoReading, TextLine

# Raise this when a photo would be read differently: readings kept on disk depend on it.
READER_VERSION = 3
# Lines are found in a small copy of the photo, and read from a large one. In pixels, the long side.
_FINDING_SIDES, _READING_SIDE = (480, 960), 2600
# A photo has too few pixels for more legible lines than this. The rest are counted as unread.
MOST_LINES = 300
_PERSIST_WITH = 12  # the largest lines, which are tried in several ways
_KEPT_FROM, _RIGHT_WAY_FROM, _SURE_FROM = 0.6, 0.85, 0.97
# A line must be this many times as long as it is high for its shape to show which way it runs.
_LONG_LINE, _VERY_LONG_LINE = 2.2, 6
_STRETCH = 1.6
_DARK_BELOW = 100  # the grey level of the brightest part of the photo
# Print that runs the right way is read more surely, by this much, than print that does not.
_SURER_BY = 0.03
_NUMBER_AND_UNIT = re.compile(r"[$£€¥₹]?\d+(?:[.,:/-]\d+)*(?: ?(?:%|(?:m?c?g|µg|kg|ml|iu)\b))?")
_LETTER_FOR_DIGIT = re.compile(r"\d[oO](?![zZfFcC])|(?<![a-zA-Z])[lIoO][.,]?\d")
_LETTER_UNLIKE_ITS_MIRROR = re.compile(r"[^\W\d_AHIMOTUVWXYbdilmnopquvwx]")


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
    def shows_its_way(self) -> bool:
        """Whether it could not have been read so well upside down or in a mirror."""
        unlike = len(_LETTER_UNLIKE_ITS_MIRROR.findall(self.text))
        return self.has_words and self.confidence >= _SURE_FROM and unlike >= 2

    @property
    def merit(self) -> float:
        """Confidence alone would favour a reading that skips the hard letters."""
        return sum(map(str.isalnum, self.text)) * (self.confidence - _KEPT_FROM)


def read_photo(photo: Image.Image) -> PhotoReading:
    """Read the print and the barcodes in a photo, whichever way up it is."""
    return in_reading_order(scan_photo(photo))


def scan_photo(photo: Image.Image) -> PhotoReading:
    """Each piece of print as it was found, in no order. An illegible one has no text."""
    if max(photo.size) > _READING_SIDE:
        photo = resize_long_side(photo, _READING_SIDE)
    lit = _brightened(photo)
    photo, ocr = lit or photo, load_ocr()
    attempts = _read_lines(ocr, photo, 0)
    codes = _read_barcodes(photo)
    if is_mirrored := _is_mirrored(ocr, photo, attempts):
        photo = ImageOps.mirror(photo)
        attempts = _read_lines(ocr, photo, 0)
    # Print is found far better when it is upright.
    if turns := _usual_turn(attempts):
        attempts = max(_read_lines(ocr, photo, turns), attempts, key=_total_merit)
    known_ways = {each.box.quarter_turns for each in attempts if each.shows_its_way}
    pieces = tuple(_as_piece(ocr, photo, each, known_ways) for each in attempts)
    return PhotoReading(pieces, codes, _usual_turn(attempts), lit is not None, is_mirrored)


def _read_barcodes(photo: Image.Image) -> tuple[Barcode, ...]:
    import zxingcpp  # here, since scoring and calibrating must work without it

    found = zxingcpp.read_barcodes(photo.convert("L"))
    return tuple(dict.fromkeys(Barcode(str(code.format), code.text) for code in found))


def _is_mirrored(ocr: Ocr, photo: Image.Image, attempts: Sequence[_Attempt]) -> bool:
    """Whether the largest print reads far better in a mirror, as in a front camera's photo."""
    if any(each.shows_its_way for each in attempts):
        return False
    for each in sorted(attempts, key=lambda each: -each.box.length * each.box.height)[:2]:
        strip = each.box.cut_from(photo)
        for other in (ImageOps.mirror(strip), ImageOps.flip(strip)):
            mirrored = _Attempt(each.box, 1, *ocr.read(other))
            if mirrored.shows_its_way and mirrored.confidence > each.confidence + _SURER_BY:
                return True
    return False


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
    return attempts + [_Attempt(box.lengthwise(), 1, "", 0) for box in boxes[MOST_LINES:]]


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


def _as_piece(ocr: Ocr, photo: Image.Image, attempt: _Attempt, known_ways: set[int]) -> TextLine:
    box, side = attempt.box, max(photo.size)
    if not _is_legible(attempt):
        return TextLine("", 0, box.height / side, ends=box.ends(side))
    is_confirmed = _confirms_numbers(ocr, photo, attempt) and (
        box.quarter_turns in known_ways or not _reads_as_another_number(ocr, photo, attempt)
    )
    cut_at = tuple(box.cut_sides(photo))
    return TextLine(
        attempt.text, attempt.confidence, box.height / side, is_confirmed, cut_at, box.ends(side)
    )


def _reads_as_another_number(ocr: Ocr, photo: Image.Image, attempt: _Attempt) -> bool:
    """Upside down, 68 is 89. In a mirror, "50 mg" is read as "20 wa" with some confidence."""
    if not (numbers := _numbers(attempt.text)):
        return False
    strip = attempt.box.cut_from(photo, attempt.stretch)
    others = map(ocr.read, (strip.rotate(180), ImageOps.mirror(strip), ImageOps.flip(strip)))
    return any(
        confidence > attempt.confidence - _SURER_BY and _numbers(text) != numbers
        for text, confidence in others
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
