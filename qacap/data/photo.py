"""What every reader returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

Split = Literal["train", "dev", "test"]
Difficulty = Literal["easy", "medium", "hard"]

DIFFICULTIES: tuple[Difficulty, ...] = get_args(Difficulty)
FLAWS = ("blur", "bright", "dark", "framing", "obscured", "rotation", "unrecognisable")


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
