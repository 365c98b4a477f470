"""What a study will hold, known before any photo is opened."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from qacap.caption import Caption
from qacap.errors import QacapError

_MOST_PROBLEMS_SHOWN = 10


@dataclass
class PlannedPhoto:
    file: str
    # For each condition, each system's caption. A model's come later.
    captions: dict[str, dict[str, Caption]] = field(default_factory=dict)
    context: str = ""
    references: list[str] = field(default_factory=list)
    # Where the user named it, to start a message with.
    named_at: str = ""


def refuse(problems: Sequence[str]) -> None:
    """Name several problems at once, so that they can be fixed in one pass."""
    if problems:
        hidden = len(problems) - _MOST_PROBLEMS_SHOWN
        more = [f"And {hidden} more."] if hidden > 0 else []
        raise QacapError("\n".join([*problems[:_MOST_PROBLEMS_SHOWN], *more]))
