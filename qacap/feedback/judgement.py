"""One person's judgement of two captions."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from qacap.compare import CaptionComparison
from qacap.files import short_hash
from qacap.photos.noise import Distortion, Noise
from qacap.settings import Settings

MAX_TEXT_LENGTH = 5000
Preference = Literal["a", "b", "tie", "both_bad"]


@dataclass(frozen=True)
class JudgedCaptions:
    """What was judged: a photo, the noise added to it, and what two models then said."""

    photo_hash: str
    noise: Noise | None
    distortion: Distortion | None
    comparison: CaptionComparison

    @property
    def columns(self) -> dict[str, Any]:
        """All of it, as the `judgements` table holds it."""
        columns: dict[str, Any] = {
            "photo_hash": self.photo_hash,
            "view_hash": self.comparison.view_hash,
            "context": self.comparison.context,
            "noise_requested": self.noise and self.noise.kind,
            "seed": self.noise and self.noise.seed,
            "noise": self.distortion and self.distortion.kind,
            "severity": self.distortion and self.distortion.severity,
        }
        for side, answer in zip("ab", self.comparison.answers, strict=True):
            columns[f"model_{side}"] = answer.model
            columns[f"model_{side}_hash"] = answer.fingerprint
            columns[f"caption_{side}"] = answer.caption.text
            columns[f"confidence_{side}"] = answer.caption.confidence
        return columns

    @property
    def id(self) -> str:
        """Changes whenever anything does that a page shows, where confidence is in percent."""
        shown = (round(v, 2) if isinstance(v, float) else v for v in self.columns.values())
        return short_hash(repr(list(shown)))


class Judgement(Settings):
    """A visitor's answers about two captions."""

    rater: str = Field(min_length=1, max_length=200)
    preference: Preference
    harmful_a: bool = False
    harmful_b: bool = False
    corrected_caption: str = Field("", max_length=MAX_TEXT_LENGTH)
    note: str = Field("", max_length=MAX_TEXT_LENGTH)
