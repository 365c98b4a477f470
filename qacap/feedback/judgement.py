"""One person's judgement of two captions."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from qacap.compare import CaptionComparison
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


class Judgement(Settings):
    rater: str = Field(min_length=1, max_length=200)
    preference: Preference
    harmful_a: bool = False
    harmful_b: bool = False
    corrected_caption: str = Field("", max_length=MAX_TEXT_LENGTH)
    note: str = Field("", max_length=MAX_TEXT_LENGTH)
