"""What every reader of a data set returns, and the splits that photos are in."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar, get_args

from qacap.errors import QacapError, SettingError

Split = Literal["train", "dev", "test"]
Difficulty = Literal["easy", "medium", "hard"]

DIFFICULTIES: tuple[Difficulty, ...] = get_args(Difficulty)
FLAWS = ("blur", "bright", "dark", "framing", "obscured", "rotation", "unrecognisable")
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "dev": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
}


@dataclass(frozen=True)
class CaptionedPhoto:
    """A data set's photo, with its reference captions and what else the data set says of it."""

    path: Path
    captions: tuple[str, ...]
    difficulty: Difficulty | None = None
    # None means that nobody voted; an empty set, that the voters found no flaw.
    flaws: frozenset[str] | None = None
    # The text of the page around it.
    context: str = ""
    # If its owner asked something, `captions` holds people's answers.
    question: str = ""
    answer_type: str | None = None  # VizWiz's: other, number, yes/no or unanswerable


_Photo = TypeVar("_Photo", bound=CaptionedPhoto)


class MissingSplitError(QacapError):
    """A sound data set that has no captions for a split. The message is the reason."""


def parse_split(name: str) -> Split:
    """Read a split's name in any case. val, valid and validation mean dev."""
    try:
        return SPLIT_NAMES[name.strip().lower()]
    except KeyError:
        raise SettingError(f"{name!r} is not a split. Use train, dev (or val) or test.") from None


def split_by_name(file_name: str) -> Split:
    """Split 80:10:10 by name, so that adding photos never moves one to another split."""
    tenth = int(hashlib.sha256(file_name.encode()).hexdigest(), 16) % 10
    return "dev" if tenth == 0 else "test" if tenth == 1 else "train"


def shuffled(photos: Iterable[_Photo]) -> list[_Photo]:
    """In an order that depends only on their names, so that a higher limit only adds photos."""
    return sorted(photos, key=lambda photo: shuffle_key(photo.path))


def shuffle_key(photo: Path) -> bytes:
    return hashlib.sha1(os.fsencode(photo.name)).digest()
