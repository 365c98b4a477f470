"""A study before it is stored: its settings, and each view of a photo with its captions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from qacap.caption import Caption
from qacap.errors import SettingError
from qacap.metrics.vqa import is_declined
from qacap.models.external.short_answer import short_answer
from qacap.photos.noise import MAX_SEED, Distortion
from qacap.settings import Settings
from qacap.study.creation.blinding import blind
from qacap.study.protocol import Protocol

CLEAN = "none"
MAX_QUOTA = 1000
NO_ANSWER = blind("")
"""What is shown for a system that said nothing."""


def _completion_code(given: str) -> str:
    """Prolific offers a code alone and inside a link, and people paste either."""
    code = given.strip().rpartition("?cc=")[2]
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", code):
        raise ValueError(
            "a code has up to 40 letters, digits, hyphens or underscores, and no space"
        )
    return code


CompletionCode = Annotated[str, AfterValidator(_completion_code)]


class StudySettings(Settings):
    """The numbers and codes that a researcher chooses for one study."""

    raters_per_item: int = Field(default=3, ge=1, le=MAX_QUOTA)
    items_per_rater: int | None = Field(default=None, ge=1, le=100_000)
    lease_minutes: float = Field(default=15, gt=0, le=7 * 24 * 60)
    completion_code: CompletionCode | None = None
    no_consent_code: CompletionCode | None = None
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    severity: float | None = Field(default=None, ge=0, le=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.no_consent_code and self.no_consent_code == self.completion_code:
            raise ValueError("the code for no consent must differ from the completion code")
        return self


@dataclass(frozen=True)
class DraftView:
    """One photo under one condition. `picture` is the JPEG that raters will see."""

    file: str
    photo_hash: str
    view_hash: str
    picture: Path
    captions: Mapping[str, Caption]
    condition: str = CLEAN
    distortion: Distortion | None = None
    context: str = ""
    references: Sequence[str] = ()
    question: str = ""
    right_answer: str = ""
    # By system, for the captions that a model wrote.
    photo_matches: Mapping[str, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    """All that a study will hold, ready to be stored."""

    name: str
    protocol: Protocol
    settings: StudySettings
    views: Sequence[DraftView]
    # Of the weights, for each system that is a qacap model.
    fingerprints: Mapping[str, str] = field(default_factory=dict)

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(name for view in self.views for name in view.captions))

    def blinded(self) -> list[dict[str, str]]:
        """For each view, what raters will read, by system."""
        return [{name: self._shown(c) for name, c in view.captions.items()} for view in self.views]

    def _shown(self, caption: Caption) -> str:
        if not self.protocol.rates_answers:
            return blind(caption.text)
        # A system's way of opening an answer, or of declining, would give it away.
        answer = short_answer(caption).text
        return NO_ANSWER if is_declined(answer) else blind(answer)


def check_name(name: str) -> None:
    """Refuse a name that cannot stand in a study's link."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise SettingError(
            f"A study's name goes in its link, so {name[:80]!r} will not do. Use up to 64 letters "
            "(A to Z), digits, hyphens, underscores and dots, starting with a letter or digit."
        )
