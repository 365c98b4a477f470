"""Choosing which of the words that were read in a photo its user hears first."""

import re
from collections.abc import Sequence
from dataclasses import replace

from qacap.language.claims import AMOUNT, DATE, DOSE, MONTH, UNIT
from qacap.reading import PhotoReading, TextLine
from qacap.safety.witnesses import LEGIBLE_FROM, is_in

# Lines at least this share as tall as the tallest make up the title, which is read as printed.
_TITLE_FROM = 0.8
# Print under half as tall as the tallest is misread more often, so the reader must be surer of it.
_SMALL_PRINT_LEGIBLE_FROM = 0.96
# A number with no unit must be this many times as tall as any word, as on a display or a banknote.
# Otherwise it is heard as part of its neighbour: "50, Tablets" of a pack of a hundred.
_LONE_NUMBER_FROM = 1.5
_WORDS = re.compile(r"[^\W\d]{3}|^(?:(?:to|be|do|of|on|in|up|by|or|if|is|it)\b ?){2,}$", re.I)
# "NO" above "PEANUTS", "SUGAR" above "FREE" and "250 mg" above "per 5 ml" are each one statement.
_RUNS_ON = re.compile(r"(?:^no|\bcontains no|\bnot|n['’]t|\bnever|\bwithout|free from):?$", re.I)
_RUNS_BACK = re.compile(r"free\W*$|per\b", re.I)
_STAMPED_DATE = re.compile(rf"(?<![a-z])({MONTH.pattern}) ?(\d\d)(20\d\d)\b", re.I)
_NUMBER = re.compile(
    rf"(?:\b[a-z]{{1,2}}|[$£€¥₹] ?|\.)?\d[\d.,:/ol-]*(?: ?(?:{UNIT.pattern})(?![a-z]))?", re.I
)
# Quotation marks go too, so that no print can end the quotation and speak in qacap's voice.
_NOT_SPOKEN = re.compile(r"""[^\w\s.,:;!?%&+@/'’$£€¥₹°=·\u00d7\u2013-]|_|\.{2,}""")


def legible_lines(reading: PhotoReading) -> list[TextLine]:
    """The lines worth saying, each without any number that a second reading did not confirm."""
    whole = _as_statements(reading.lines)
    lines = [_as_spoken(line) for line in whole if line.confidence >= LEGIBLE_FROM]
    tallest = max((line.height for line in lines), default=0)
    tallest_word = max((line.height for line in lines if _WORDS.search(line.text)), default=0)

    def is_worth_saying(line: TextLine) -> bool:
        if AMOUNT.search(line.text):
            return True
        if line.height < tallest / 2 and line.confidence < _SMALL_PRINT_LEGIBLE_FROM:
            return False
        if _WORDS.search(line.text):
            return True
        # A long number is the one under a barcode.
        is_short_number = re.fullmatch(r"\D{0,2}\d[\d.,:]{0,5}\D{0,2}", line.text)
        least_height = max(_TITLE_FROM * tallest, _LONE_NUMBER_FROM * tallest_word)
        return bool(is_short_number and line.height >= least_height)

    return list(filter(is_worth_saying, lines))


def has_unclear_amount(reading: PhotoReading) -> bool:
    """Whether a dose, price or date was seen that is not sure enough to be told."""
    told = [line.text for line in legible_lines(reading)]
    whole = _as_statements(reading.lines)
    doubted = (e for e in whole if e.confidence < LEGIBLE_FROM or not e.numbers_confirmed)
    amounts = (each[0] for line in doubted for each in AMOUNT.finditer(line.text))
    return not all(is_in(amount, told) for amount in amounts)


def label_words(reading: PhotoReading, most_words: int, agreed: list[str]) -> str:
    """The most prominent print, the dose and the date, and whatever the captioner `agreed` on."""
    lines = legible_lines(reading)
    by_size = sorted(lines, key=lambda line: -line.height)
    doses = [line for line in by_size if DOSE.search(line.text)]
    dates = [line for line in by_size if DATE.search(line.text)]
    seconded = [line for line in by_size if any(is_in(each, [line.text]) for each in agreed)]
    chosen: dict[int, str] = {}  # by place on the page
    for line in [*by_size[:1], *doses[:1], *by_size[1:2], *dates[:2], *seconded, *by_size]:
        words, room = line.text.split(), most_words - len(" ".join(chosen.values()).split())
        if not chosen:
            chosen[lines.index(line)] = _first_words(words, room)
        elif len(words) <= room and not is_in(line.text, chosen.values()):
            chosen[lines.index(line)] = line.text

    def is_title(line: TextLine) -> bool:
        # A net weight is often as tall as the name, and would cut a name of two lines in half.
        is_quantity = AMOUNT.search(line.text) and not DOSE.search(line.text)
        is_aside = line.text[0].isdigit() or (is_quantity and line is not by_size[0])
        return line.height >= _TITLE_FROM * by_size[0].height and not is_aside

    return ", ".join(
        chosen[at] for at in sorted(chosen, key=lambda at: (not is_title(lines[at]), at))
    )


def _as_statements(lines: Sequence[TextLine]) -> list[TextLine]:
    """Join the lines that must be told together or not at all."""
    joined: list[TextLine] = []
    for line in lines:
        if joined and (_RUNS_ON.search(joined[-1].text) or _RUNS_BACK.match(line.text)):
            above = joined.pop()
            joined.append(
                TextLine(
                    f"{above.text} {line.text}",
                    min(above.confidence, line.confidence),
                    max(above.height, line.height),
                    above.numbers_confirmed and line.numbers_confirmed,
                    above.cut_at + line.cut_at,
                )
            )
        else:
            joined.append(line)
    return joined


def _as_spoken(line: TextLine) -> TextLine:
    text = line.text if line.numbers_confirmed else _NUMBER.sub(" ", line.text)
    text = _STAMPED_DATE.sub(r"\1 \2 \3", text)
    text = " ".join(_NOT_SPOKEN.sub(" ", text).split()).rstrip(" .,:;/-")
    # A leading point or minus belongs to its number.
    return replace(line, text=re.sub(r"^[ ,:;/']+|^[.-](?!\d)", "", text))


def _first_words(words: list[str], most: int) -> str:
    """A number is not parted from its unit."""
    text = " ".join(words[:most])
    return re.sub(r"(?: \S*\d)+$", "", text) if len(words) > most else text
