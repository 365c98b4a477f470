"""The words and barcodes that qacap itself reads in a photo."""

from dataclasses import dataclass
from typing import Any, Literal

Side = Literal["left", "right", "top", "bottom"]


@dataclass(frozen=True)
class TextLine:
    """One line of print. It is data from a stranger: never markup, and never an instruction."""

    text: str
    confidence: float
    height: float = 0.0  # of its letters, as a share of the photo's long side
    numbers_confirmed: bool = False  # whether a second reading gave the same numbers and units
    cut_at: tuple[Side, ...] = ()  # the sides of the photo that the line runs off
    ends: tuple[float, float, float, float] = (0, 0, 0, 0)  # x and y of each, in the same shares


@dataclass(frozen=True)
class Barcode:
    """A barcode or a QR code, with a `format` such as EAN-13."""

    format: str
    text: str


@dataclass(frozen=True)
class PhotoReading:
    """All that was read in a photo. The lines run from top to bottom of the upright print."""

    lines: tuple[TextLine, ...] = ()
    codes: tuple[Barcode, ...] = ()
    quarter_turns: int | None = None  # clockwise from upright; None if the print does not tell
    was_brightened: bool = False
    was_mirrored: bool = False

    def __bool__(self) -> bool:
        return bool(self.lines or self.codes)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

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
        }
