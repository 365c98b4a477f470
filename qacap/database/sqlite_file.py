"""The SQLite file, and the ways to open it."""

import atexit
import json
import logging
import os
import shlex
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlite_utils import Database

from qacap.database import DEFAULT_FILE, schema
from qacap.database.storage_folder.restoring import restore
from qacap.database.storage_folder.stored_file import list_files
from qacap.database.storage_folder.storing import StorageFolder, stored_by_server
from qacap.database.storage_folder.takeover import database_of_running_server
from qacap.errors import QacapError
from qacap.files import read_versioned, scratch_folder, write_atomically

WAIT_SECONDS = 5.0
_SERVER_LINGER_SECONDS = 1.0
# What is deleted must leave the file, not only the table.
_WRITER_PRAGMAS = "pragma secure_delete = on; pragma foreign_keys = on; pragma synchronous = normal"
# Triggers keep these counts, so rows that a damaged folder lost would still be in them.
_RECOUNT = """update coverage set taken = (
    select count(*) from assignments
    where item_id = coverage.item_id and rater_group = coverage.rater_group
        and counted and state in ('leased', 'rated'))"""
_CAUSES = {
    sqlite3.SQLITE_BUSY: "The database is locked by another program.",
    sqlite3.SQLITE_FULL: "The server's disk is full.",
}
_NOT_KEPT = (
    "This Space has no storage bucket, so all that it holds will be lost when it restarts, and it "
    "runs no study. Mount a private bucket, and set QACAP_STORAGE to its path."
)

log = logging.getLogger(__name__)
_until_exit = ExitStack()
atexit.register(_until_exit.close)


class UnavailableDatabaseError(QacapError):
    """The database could not be read or written. A retry may succeed."""


class _Connections:
    """Opening one costs more than an answer, so they stay open for `linger_seconds` after use."""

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


class SqliteFile:
    """The one SQLite file in which studies and judgements are kept.

    Idle connections close, so an idle database is one whole file that is safe to copy.
    """

    def __init__(
        self,
        path: Path,
        folder: StorageFolder | None = None,
        linger_seconds: float = 0,
        is_a_servers: bool = False,
    ) -> None:
        """`is_a_servers` if another process keeps this very file in a storage folder."""
        self.path, self._folder, self._is_a_servers = path, folder, is_a_servers
        self.kept_in = folder.path if folder else path
        self.lasts = True  # False if all of it is lost at the next restart
        self._log = Path(f"{path.resolve()}-wal")
        # SQLite's own waiters poll, so under load one can be overtaken for seconds.
        self._turn = threading.Lock()
        self._readers = _Connections(self._open, linger_seconds)
        self._writer = _Connections(self._open_writer, linger_seconds)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # It holds photos. SQLite gives its logs the same mode.
        try:
            with _explained(), self._open() as db:
                schema.upgrade(db)
                # A long report must not hold up raters.
                db.enable_wal()
                if folder:
                    if folder.warning:
                        db.executescript(_RECOUNT)
                    with _folder_explained():
                        folder.begin(db.conn)
        except QacapError as error:
            raise QacapError(f"Cannot use {path}: {str(error).rstrip('.')}.") from None

    @staticmethod
    def exists(path: Path) -> bool:
        return path.exists() or _storage_folder_of(path) is not None

    @classmethod
    def for_command(cls, path: Path) -> "SqliteFile":
        """Open what `--db` stands for: that file, or the storage folder that took its place."""
        folder = _storage_folder_of(path)
        return _open_storage_folder(folder, read_only=False) if folder else cls(path)

    @classmethod
    def existing(cls, path: Path, read_only: bool = False) -> "SqliteFile":
        """Like `for_command`, but never creates a database.

        Even reading writes beside the file. So where that is not allowed, `read_only` opens a copy.
        """
        if folder := _storage_folder_of(path):
            return _open_storage_folder(folder, read_only)
        if not path.is_file():
            raise QacapError(
                f"There is no database at {path}. Run this from the folder where the study was "
                "made, or name its file with --db. If its server has --storage, set QACAP_STORAGE "
                "to that folder."
            )
        if not read_only or all(os.access(each, os.W_OK) for each in (path, path.resolve().parent)):
            return cls(path)
        copy = _until_exit.enter_context(scratch_folder()) / path.name
        for ending in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path.resolve()}{ending}", f"{copy}{ending}")
        return cls(copy)

    @property
    def upload_seconds(self) -> float:
        """How long after `writing` a change could still be lost with the machine. Usually 0."""
        return self._folder.upload_seconds if self._folder else 0

    @property
    def receipt(self) -> str:
        """What someone who has just written may truly be told."""
        if not self.lasts:
            return "Received, and kept only until this server restarts."
        return "Received, and being stored." if self.upload_seconds else "Saved."

    @property
    def warning(self) -> str:
        """What has been or will be lost, for the operator. Usually nothing."""
        return _NOT_KEPT if not self.lasts else self._folder.warning if self._folder else ""

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One consistent snapshot."""
        with _explained(), self._readers.borrow() as db, db.atomic():
            yield db

    @contextmanager
    def writing(self, erases: bool = False) -> Iterator[Database]:
        """All or nothing, and on the disk before the block ends."""
        with ExitStack() as afterwards:
            with _explained(), self._take_turn() as db:
                db.execute("begin immediate")
                try:
                    yield db
                    if self._is_a_servers:
                        afterwards.enter_context(_folder_explained())
                        afterwards.enter_context(stored_by_server(self.path, erases))
                    if self._folder:
                        with _folder_explained():
                            self._folder.commit(db.conn, erases)
                    else:
                        db.commit()
                finally:
                    db.rollback()
            self._flush_log()

    @contextmanager
    def erasing(self, keys: Collection[str] | None = None) -> Iterator[Database]:
        """Like `writing`, and then empties the logs and files that still hold what was deleted.

        If every erased row holds one of `keys`, a damaged folder can keep its other files.
        """
        with self.writing(erases=True) as db:
            yield db
        if self._folder:
            with _folder_explained():
                self._folder.delete_what_was_erased(keys)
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
            with self._log.open("r+b", buffering=0) as file:
                os.fsync(file.fileno())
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
    path: Path, storage_folder: Path | None, lag_seconds: float = 0, disk_lasts: bool = True
) -> Iterator[SqliteFile]:
    """Open a server's database. A storage folder holds the truth: `path` only seeds a new one."""
    if storage_folder is None:
        with closing(SqliteFile(path, None, _SERVER_LINGER_SECONDS)) as database:
            _leave_storage_folder(path)
            database.lasts = disk_lasts
            yield database
        return
    with (
        scratch_folder() as scratch,
        closing(StorageFolder(storage_folder, own := scratch / path.name, lag_seconds)) as folder,
    ):
        if not folder.take_over() and path.exists():
            with SqliteFile(path).reading() as seed, closing(sqlite3.connect(own)) as copy:
                seed.conn.backup(copy)
            log.info("%s is copied to the storage folder, and is not used or erased again.", path)
        with closing(SqliteFile(own, folder, _SERVER_LINGER_SECONDS)) as database:
            # Where this cannot be written, neither can a command write to the file.
            with suppress(OSError):
                signpost = {"format_version": 1, "folder": str(storage_folder.resolve())}
                write_atomically(_signpost(path), json.dumps(signpost).encode())
            # A lag says that the folder is meant to be a bucket, which is always a mount.
            database.lasts = disk_lasts or not lag_seconds or _is_mounted(storage_folder)
            yield database


def _leave_storage_folder(path: Path) -> None:
    """Make the file the commands' database again, with a warning if --storage may be forgotten."""
    with suppress(QacapError, OSError):
        if folder := _signposted_folder(path):
            log.warning(
                "The last server kept its studies in %s. This one uses %s, which lacks every "
                "answer and erasure that is stored there. To carry on with those, stop it and add "
                "--storage %s.",
                *(folder, path, shlex.quote(str(folder))),
            )
    _signpost(path).unlink(missing_ok=True)


def _is_mounted(folder: Path) -> bool:
    resolved = folder.resolve()
    return any(map(os.path.ismount, [resolved, *resolved.parents][:-1]))


def _signpost(path: Path) -> Path:
    """The file that tells commands which storage folder has taken a database's place."""
    return Path(f"{path.resolve()}-storage")


def _signposted_folder(path: Path) -> Path | None:
    if not (signpost := _signpost(path)).exists():
        return None
    return Path(str(read_versioned(signpost, "storage signpost", 1).get("folder")))


def _storage_folder_of(path: Path) -> Path | None:
    if folder := _signposted_folder(path):
        if not (folder.is_dir() and list_files(folder)):
            raise QacapError(
                f"The storage folder {folder} has taken the place of {path}, and is missing or "
                f"empty. Mount it, or delete {_signpost(path)} to use the file again."
            )
        return folder
    named = os.environ.get("QACAP_STORAGE") if path == DEFAULT_FILE else None
    return Path(named) if named and Path(named).is_dir() and list_files(Path(named)) else None


def _open_storage_folder(folder: Path, read_only: bool) -> SqliteFile:
    if running := database_of_running_server(folder):
        database = SqliteFile(running, is_a_servers=True)
    elif read_only:
        copy = _until_exit.enter_context(scratch_folder()) / DEFAULT_FILE.name
        restoration = restore(folder, copy)
        if restoration and restoration.losses:
            log.warning("The storage folder is damaged. %s", " ".join(restoration.loss_sentences))
        database = SqliteFile(copy)
    else:
        raise QacapError(
            f"Nothing was changed. The studies are in the storage folder {folder}, which only its "
            "server can change. Run this command on the server's own machine while the server "
            "runs, or use its /operator pages."
        )
    database.kept_in = folder
    return database


def timestamp(ago: timedelta = timedelta()) -> str:
    """UTC in ISO 8601, which sorts as text."""
    return (datetime.now(UTC) - ago).isoformat(timespec="milliseconds")
