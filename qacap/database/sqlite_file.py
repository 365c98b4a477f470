"""The SQLite file, and the ways to open it."""

import atexit
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlite_utils import Database

from qacap.database import schema
from qacap.database.connections import Connections
from qacap.database.storage_folder.writing import StorageFolder
from qacap.errors import QacapError

WAIT_SECONDS = 5.0
_SERVER_LINGER_SECONDS = 1.0
# What is deleted must leave the file, not only the table.
_WRITER_PRAGMAS = "pragma secure_delete = on; pragma foreign_keys = on; pragma synchronous = normal"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "The database is locked by another program.",
    sqlite3.SQLITE_FULL: "The server's disk is full.",
}


class UnavailableDatabaseError(QacapError):
    """The database could not be read or written. A retry may succeed."""


class SqliteFile:
    """The one SQLite file in which studies and judgements are kept.

    Idle connections close, so an idle database is one whole file that is safe to copy.
    """

    def __init__(
        self, path: Path, folder: StorageFolder | None = None, linger_seconds: float = 0
    ) -> None:
        self.path, self._folder = path, folder
        self._log = Path(f"{path.resolve()}-wal")
        # SQLite's own waiters poll, so under load one can be overtaken for seconds.
        self._turn = threading.Lock()
        self._readers = Connections(self._open, linger_seconds)
        self._writer = Connections(self._open_writer, linger_seconds)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with _explained(), self._open() as db:
                schema.upgrade(db)
                # A long report must not hold up raters.
                db.enable_wal()
                if folder:
                    with _folder_explained():
                        folder.begin(db.conn)
        except QacapError as error:
            raise QacapError(f"Cannot use {path}: {str(error).rstrip('.')}.") from None

    @classmethod
    def existing(cls, path: Path, read_only: bool = False) -> "SqliteFile":
        """Open a database without ever creating one.

        Even reading writes beside the file. So where that is not allowed, `read_only` opens a copy.
        """
        if not path.is_file():
            raise QacapError(f"There is no database at {path}. Name the right one with --db.")
        if not read_only or all(os.access(each, os.W_OK) for each in (path, path.resolve().parent)):
            return cls(path)
        scratch = Path(tempfile.mkdtemp(prefix="qacap-"))
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        for ending in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path.resolve()}{ending}", scratch / f"{path.name}{ending}")
        return cls(scratch / path.name)

    @property
    def warning(self) -> str:
        """What the storage folder has lost, for the operator. Usually nothing."""
        return self._folder.warning if self._folder else ""

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One consistent snapshot."""
        with _explained(), self._readers.borrow() as db, db.atomic():
            yield db

    @contextmanager
    def writing(self, erases: bool = False) -> Iterator[Database]:
        """All or nothing, and on the disk before the block ends."""
        with _explained(), self._take_turn() as db:
            db.execute("begin immediate")
            try:
                yield db
                if self._folder:
                    with _folder_explained():
                        self._folder.commit(db.conn, erases)
                else:
                    db.commit()
            finally:
                db.rollback()
        self._flush_log()

    @contextmanager
    def erasing(self) -> Iterator[Database]:
        """Like `writing`, and then empties the logs, which still hold what was deleted."""
        with self.writing(erases=True) as db:
            yield db
        if self._folder:
            with _folder_explained():
                self._folder.delete_superseded()
        # The change is saved by now. If this fails, the last connection to close does the same.
        with suppress(sqlite3.Error), self._open() as db:
            db.execute("pragma busy_timeout = 200")
            db.execute("pragma wal_checkpoint(truncate)")

    def close(self) -> None:
        self._readers.close()
        self._writer.close()

    @contextmanager
    def _take_turn(self) -> Iterator[Database]:
        if not self._turn.acquire(timeout=WAIT_SECONDS):
            raise UnavailableDatabaseError("The database is busy or locked.")
        try:
            with self._writer.borrow() as db:
                yield db
        finally:
            self._turn.release()

    def _flush_log(self) -> None:
        """What `synchronous = full` does, but after our turn, so that a queue shares one flush."""
        try:
            with self._log.open("r+b", buffering=0) as log:
                os.fsync(log.fileno())
        except FileNotFoundError:
            pass  # The last connection to close has flushed it into the database.
        except OSError as error:
            raise UnavailableDatabaseError(
                f"The disk did not confirm the write: {error.strerror}."
            ) from error

    def _open(self) -> Database:
        connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS, check_same_thread=False)
        # With recursive triggers, a row that `insert or replace` removes counts as deleted.
        return Database(connection, execute_plugins=False, recursive_triggers=True)

    def _open_writer(self) -> Database:
        db = self._open()
        db.conn.executescript(_WRITER_PRAGMAS)
        if self._folder:
            self._folder.watch_rows(db.conn)
        return db


@contextmanager
def _folder_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"The storage folder cannot be written: {error.strerror}."
        raise UnavailableDatabaseError(message) from error


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        raise UnavailableDatabaseError(_CAUSES.get(code, f"SQLite says: {error}.")) from error


@contextmanager
def open_for_serving(
    path: Path, storage_folder: Path | None, lag_seconds: float = 0
) -> Iterator[SqliteFile]:
    """Open a server's database. A storage folder holds the truth: `path` only seeds a new one."""
    if storage_folder is None:
        with closing(SqliteFile(path, None, _SERVER_LINGER_SECONDS)) as database:
            yield database
        return
    with (
        tempfile.TemporaryDirectory(prefix="qacap-", ignore_cleanup_errors=True) as scratch,
        closing(StorageFolder(storage_folder, lag_seconds)) as folder,
    ):
        own = Path(scratch, "judgements.db")
        if not folder.take_over(own) and path.exists():
            with SqliteFile(path).reading() as seed, closing(sqlite3.connect(own)) as copy:
                seed.conn.backup(copy)
        with closing(SqliteFile(own, folder, _SERVER_LINGER_SECONDS)) as database:
            yield database


def timestamp(ago: timedelta = timedelta()) -> str:
    """UTC in ISO 8601, which sorts as text."""
    return (datetime.now(UTC) - ago).isoformat(timespec="milliseconds")
