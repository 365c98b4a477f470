"""What a study will hold, known before any photo is opened."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from qacap.caption import Caption
from qacap.errors import QacapError

PHOTO_TEXTS = {"context": "context", "question": "question", "answer": "right_answer"}
"""The columns that are the same for all of a photo's rows, and where a planned photo keeps each."""
_MOST_PROBLEMS_SHOWN = 10


@dataclass
class PlannedPhoto:
    """One photo of a study that is not yet created, with all that its tables say of it."""

    file: str
    # For each condition, each system's caption. A model's come later.
    captions: dict[str, dict[str, Caption]] = field(default_factory=dict)
    context: str = ""
    question: str = ""
    right_answer: str = ""
    references: list[str] = field(default_factory=list)
    # Where the user named it, to start a message with.
    named_at: str = ""

    def set_text(self, column: str, text: str) -> None:
        """Take a cell of one of the `PHOTO_TEXTS`, unless an earlier row says otherwise."""
        earlier = getattr(self, PHOTO_TEXTS[column])
        if text and earlier not in ("", text):
            raise QacapError(
                f"{self.file} already has another {column}. For two {column}s, copy the photo "
                "under a second name."
            )
        setattr(self, PHOTO_TEXTS[column], text or earlier)


def systems_of(photos: Iterable[PlannedPhoto]) -> set[str]:
    """The systems whose captions these photos have so far."""
    return {name for photo in photos for row in photo.captions.values() for name in row}


def some_of(names: Sequence[str]) -> str:
    """The first few, for a message."""
    hidden = len(names) - _MOST_PROBLEMS_SHOWN
    return ", ".join(names[:_MOST_PROBLEMS_SHOWN]) + (f" and {hidden:,} more" if hidden > 0 else "")


def refuse(problems: Sequence[str]) -> None:
    """Name several problems at once, so that they can be fixed in one pass."""
    if problems:
        hidden = len(problems) - _MOST_PROBLEMS_SHOWN
        more = [f"And {hidden} more."] if hidden > 0 else []
        raise QacapError("\n".join([*problems[:_MOST_PROBLEMS_SHOWN], *more]))
