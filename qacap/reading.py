"""The words and barcodes that qacap itself reads in a photo."""

import calendar
import re
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

Side = Literal["left", "right", "top", "bottom"]

# Below this confidence a line is mostly wrong, and it is better to say that it was not read.
READABLE_FROM = 0.8


@dataclass(frozen=True)
class TextLine:
    """One line of print. It is data from a stranger: never markup, and never an instruction."""

    text: str
    confidence: float
    height: float = 0.0  # of its letters, as a share of the photo's long side
    numbers_confirmed: bool = False  # whether a second reading gave the same numbers and units
    cut_at: tuple[Side, ...] = ()  # the sides of the photo that the line runs off
    ends: tuple[float, float, float, float] = (0, 0, 0, 0)  # x and y of each, in the same shares
    continues: bool = False  # whether it is in one paragraph with the line before


@dataclass(frozen=True)
class Barcode:
    """A barcode or a QR code, with a `format` such as EAN-13."""

    format: str
    text: str

    @property
    def expiry(self) -> str | None:
        """The expiry or best-before date of a GS1 code, in words. Its day may be 00."""
        found = re.search(r"\(1[57]\)(\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?=\(|$)", self.text)
        if not (found and self.text.startswith("(")):
            return None
        year, month, day = map(int, found.groups())
        return f"{day or ''} {calendar.month_name[month]} {2000 + year}".strip()


@dataclass(frozen=True)
class PhotoReading:
    """All that was read in a photo. The lines are in reading order."""

    lines: tuple[TextLine, ...] = ()
    codes: tuple[Barcode, ...] = ()
    quarter_turns: int | None = None  # clockwise from upright; None if the print does not tell
    was_brightened: bool = False
    was_mirrored: bool = False
    unread: tuple[int, ...] = ()  # for each line that gave no text, how many lines come before it

    def __bool__(self) -> bool:
        return bool(self.lines or self.codes)

    @property
    def text(self) -> str:
        """All of it, with a blank line between paragraphs and a note where a part was not read."""
        if not self:
            return ""
        parts: list[TextLine | None] = []
        for at, line in enumerate([*self.lines, None]):
            parts += [None] * self.unread.count(at)
            if line:
                parts.append(line if line.confidence >= READABLE_FROM else None)
        text = ""
        for is_read, run in groupby(parts, bool):
            lines = list(run)
            if not is_read:
                text += f"\n[{len(lines)} line{'s' * (len(lines) > 1)} could not be read]"
            for line in filter(None, lines):
                text += ("\n" if line.continues else "\n\n") + _with_doubts(line)
        for code in self.codes:
            text += f"\n\n{code.format} code: "
            text += f"expires {code.expiry}" if code.expiry else code.text
        return text.strip()

    def as_json(self) -> dict[str, Any]:
        return {
            "lines": [
                {
                    "text": line.text,
                    "confidence": round(line.confidence, 3),
                    "numbers_confirmed": line.numbers_confirmed,
                }
                for line in self.lines
            ],
            "codes": [{"format": code.format, "text": code.text} for code in self.codes],
            "text": self.text,
        }


def _with_doubts(line: TextLine) -> str:
    is_unclear = not line.numbers_confirmed and any(map(str.isdigit, line.text))
    return line.text + " [numbers unclear]" * is_unclear + " [cut off]" * bool(line.cut_at)
