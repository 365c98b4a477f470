"""Failures that the user can act on."""

from collections.abc import Sequence

_MOST_PROBLEMS_SHOWN = 10


class QacapError(Exception):
    """A failure whose message is shown to the user as it is, without a traceback."""


class PhotoError(QacapError):
    """A file that cannot be read as a photo."""


class SettingError(QacapError, ValueError):
    """A wrong name, number or recipe: the call is at fault, not the data."""


def refuse(problems: Sequence[str]) -> None:
    """Name several problems at once, so that they can be fixed in one pass."""
    if problems:
        hidden = len(problems) - _MOST_PROBLEMS_SHOWN
        more = [f"And {hidden} more."] if hidden > 0 else []
        raise QacapError("\n".join([*problems[:_MOST_PROBLEMS_SHOWN], *more]))
