"""What the preview page told each visitor, held in memory so that they can come back to it."""

import secrets
import threading
from dataclasses import dataclass, field

from cachetools import TTLCache

from qacap.compare import ModelCaption
from qacap.feedback.previews import Feedback
from qacap.ui.shell.uploads import KEEP_SECONDS

_MOST_HELD = 500


@dataclass
class Showing:
    """One photo, what was said of it, and what its visitor has done since."""

    photo_hash: str
    jpeg: bytes | None
    told: ModelCaption
    other: ModelCaption
    feedback: Feedback | None = None
    asked: str | None = None  # the token of its hand-over
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def shown_jpeg(self) -> bytes | None:
        """Once an answer is saved, the photo is held only in case its owner asks a person."""
        return None if self.feedback else self.jpeg


class Showings:
    def __init__(self) -> None:
        self._held: TTLCache[str, Showing] = TTLCache(_MOST_HELD, KEEP_SECONDS)
        self._lock = threading.Lock()

    def add(self, showing: Showing) -> None:
        with self._lock:
            self._held[showing.token] = showing

    def get(self, token: str) -> Showing | None:
        with self._lock:
            return self._held.get(token)

    def forget(self, token: str) -> None:
        with self._lock:
            self._held.pop(token, None)

    def forget_old(self) -> None:
        with self._lock:
            self._held.expire()
