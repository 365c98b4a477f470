"""Connections that stay open while they are in demand. Opening one costs more than an answer."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlite_utils import Database


class Connections:
    """They close once none has been used for `linger_seconds`."""

    def __init__(self, connect: Callable[[], Database], linger_seconds: float) -> None:
        self._connect, self._linger_seconds = connect, linger_seconds
        self._spare: list[Database] = []
        self._lock = threading.Lock()
        self._close_at: float | None = None

    @contextmanager
    def borrow(self) -> Iterator[Database]:
        with self._lock:
            spare = self._spare.pop() if self._spare else None
        db = spare or self._connect()
        try:
            yield db
        except BaseException:
            # After a fault of the disk, a new connection starts from what is really there.
            db.close()
            raise
        self._keep(db)

    def close(self) -> None:
        with self._lock:
            spare, self._spare, self._close_at = self._spare, [], None
        for db in spare:
            db.close()

    def _keep(self, db: Database) -> None:
        if not self._linger_seconds:
            db.close()
            return
        with self._lock:
            self._spare.append(db)
            is_watched = self._close_at is not None
            self._close_at = time.monotonic() + self._linger_seconds
        if not is_watched:
            threading.Thread(target=self._close_when_idle, daemon=True).start()

    def _close_when_idle(self) -> None:
        while (left := (self._close_at or 0) - time.monotonic()) > 0:
            time.sleep(left)
        self.close()
