"""A study before it is stored: its settings, and each view of a photo with its captions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from qacap.caption import Caption
from qacap.errors import SettingError
from qacap.photos.noise import MAX_SEED, Distortion
from qacap.settings import Settings
from qacap.study.protocol import Protocol

CLEAN = "none"


class StudySettings(Settings):
    raters_per_item: int = Field(default=3, ge=1, le=1000)
    items_per_rater: int | None = Field(default=None, ge=1, le=100_000)
    lease_minutes: float = Field(default=15, gt=0, le=7 * 24 * 60)
    completion_code: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,40}$")
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    severity: float | None = Field(default=None, ge=0, le=1)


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


@dataclass(frozen=True)
class Design:
    name: str
    protocol: Protocol
    settings: StudySettings
    views: Sequence[DraftView]
    # Of the weights, for each system that is a qacap model.
    fingerprints: Mapping[str, str] = field(default_factory=dict)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise SettingError(
            f"A study's name goes in its link, so {name[:80]!r} will not do. Use up to 64 letters "
            "(A to Z), digits, hyphens, underscores and dots, starting with a letter or digit."
        )
