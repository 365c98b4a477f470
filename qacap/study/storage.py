"""The SQLite file, and the ways to open it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlite_utils import Database

from qacap.errors import QacapError
from qacap.study import schema

WAIT_SECONDS = 5.0
_CAUSES = {
    sqlite3.SQLITE_BUSY: "The database is locked by another program.",
    sqlite3.SQLITE_FULL: "The server's disk is full.",
}


class StorageError(QacapError):
    """The database could not be read or written. Nothing changed, and a retry may succeed."""


class Storage:
    """Each use has its own connection, so an idle database is one whole file, safe to copy."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # SQLite's own waiters poll, so under load one can be overtaken for seconds.
        self._turn = threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._connect() as db:
                schema.upgrade(db)
                # A long report must not hold up raters.
                db.enable_wal()
        except QacapError as error:
            raise QacapError(f"Cannot use {path}: {str(error).rstrip('.')}.") from None

    @classmethod
    def existing(cls, path: Path) -> "Storage":
        """For commands that have no business leaving an empty database behind."""
        if not path.is_file():
            raise QacapError(f"There is no database at {path}. Name the right one with --db.")
        return cls(path)

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One consistent snapshot."""
        with self._connect() as db, db.atomic():
            yield db

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """All or nothing, and on the disk before the block ends."""
        if not self._turn.acquire(timeout=WAIT_SECONDS):
            raise StorageError("The database is busy or locked.")
        try:
            with self._connect() as db:
                # What is deleted must leave the file, not only the table.
                db.conn.executescript(
                    "pragma secure_delete = on; pragma foreign_keys = on; "
                    "pragma synchronous = full; begin immediate"
                )
                yield db
                db.commit()
        finally:
            self._turn.release()

    @contextmanager
    def erasing(self) -> Iterator[Database]:
        """Like `writing`, and then empties the log, which still holds what was deleted."""
        with self.writing() as db:
            yield db
        # The change is saved by now. If this fails, the last connection to close does the same.
        with suppress(StorageError), self._connect() as db:
            db.execute("pragma busy_timeout = 200")
            db.execute("pragma wal_checkpoint(truncate)")

    @contextmanager
    def _connect(self) -> Iterator[Database]:
        try:
            connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS)
            with Database(connection, execute_plugins=False, recursive_triggers=False) as db:
                yield db
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise StorageError(_CAUSES.get(code, f"SQLite says: {error}.")) from error


def timestamp(ago: timedelta = timedelta()) -> str:
    """UTC in ISO 8601, which sorts as text."""
    return (datetime.now(UTC) - ago).isoformat(timespec="milliseconds")
