"""Writing to the storage folder, which only the running server does."""

import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from qacap.database.storage_folder.changed_rows import RowRecorder
from qacap.database.storage_folder.restoring import Restoration, describe_unfinished
from qacap.database.storage_folder.stored_file import (
    COPIES,
    Kind,
    StoredFile,
    list_files,
    scratch_file,
    write_durably,
    write_mark,
)
from qacap.database.storage_folder.takeover import Takeover

WATCH_SECONDS = 0.5
# On a bucket, each deletion is a request that mostly waits.
_DELETIONS_AT_ONCE = 16
# A bucket's fsync only queues the upload, which starts within the folder's lag and then takes this.
_UPLOAD_SECONDS = 5
_COMMAND_WAIT_SECONDS = 120

log = logging.getLogger(__name__)


class ReplacedError(OSError):
    def __init__(self) -> None:
        super().__init__(0, "a newer server is taking over. Try again in a minute")


class StorageFolder:
    """The lasting copy of a server's database. A change is committed only once it is in here."""

    def __init__(self, path: Path, database: Path, lag_seconds: float = 0) -> None:
        self.path, self._database = path, database
        # How long a file that has been written may still be lost with this machine.
        self.upload_seconds = lag_seconds and lag_seconds + _UPLOAD_SECONDS
        self._takeover = Takeover(path, database, lag_seconds)
        self._server = self._takeover.server
        self._restoration = Restoration()
        # The last change, and the last one that a snapshot holds. The first snapshot is number 1.
        self._number = self._snapshot_number = 0
        self._snapshot_uploaded_at = 0.0
        self._holds_erased_rows = False
        self._lock, self._stopped = threading.RLock(), threading.Event()
        self._second_copies = ThreadPoolExecutor(1)
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def warning(self) -> str:
        """What the operator must be told, if anything was lost."""
        if not self._restoration.losses:
            return ""
        patterns = ", ".join(f"qacap-{server}[-.]*" for server in self._restoration.losses)
        return (
            f"The storage folder is damaged. {' '.join(self._restoration.loss_sentences)} "
            f"The files {patterns} are kept for repair. Move them out of the folder now, because "
            "an erasure deletes those that may hold what it erases. Then restart."
        )

    def take_over(self) -> bool:
        """Stop any earlier server, and rebuild the database. Return False if the folder is new."""
        restoration = self._takeover.rebuild()
        self._restoration = restoration or Restoration()
        for file in self._restoration.unfinished:
            log.warning("%s", describe_unfinished(file))
        return restoration is not None

    def begin(self, connection: sqlite3.Connection) -> None:
        """Store the database as it is after its migrations, in place of the earlier files."""
        self._recorder = RowRecorder(connection)
        with self._lock:
            self._write_snapshot(connection, 1)
            self._number = 1
        if not self.upload_seconds:
            self._delete_superseded()
        threading.Thread(target=self._store_what_commands_change, daemon=True).start()

    def watch_rows(self, connection: sqlite3.Connection) -> None:
        self._recorder.watch(connection)

    def commit(self, connection: sqlite3.Connection, erases: bool) -> None:
        """Write the open transaction's rows to the folder, and then commit it."""
        with self._lock, scratch_file() as lines:
            if self._recorder.write_touched(connection, lines):
                change = self._write_change(lines)
                try:
                    # Again, since the new server may have stopped waiting during a slow write.
                    self._refuse_if_replaced()
                    connection.commit()
                except (OSError, sqlite3.Error):
                    change.path.unlink(missing_ok=True)
                    raise
                self._number += 1
                self._holds_erased_rows |= erases
                self._second_copies.submit(self._copy, change)
            else:
                connection.commit()
            # Also when a retry finds nothing left to erase, because its first try failed here.
            if erases and self._holds_erased_rows:
                self._write_snapshot(connection, self._number)
                self._holds_erased_rows = False

    def delete_what_was_erased(self, keys: Collection[str] | None) -> None:
        """Delete the superseded files, and those kept for repair that hold one of `keys`.

        A damaged file cannot be edited, so it goes whole. With no keys, all of them go.
        """
        self._delete_superseded()
        for file in list_files(self.path):
            is_kept = file.server < self._server and file.holds_data
            if is_kept and (keys is None or file.may_hold(keys)):
                file.path.unlink(missing_ok=True)
                log.warning("An erasure deleted %s, which was kept for repair.", file.path.name)

    def close(self) -> None:
        """Take no more changes, and tell the next server which was the last."""
        with self._lock:
            if self._stopped.is_set():
                return
            self._stopped.set()
            self._wait_for_second_copies()
            # Without the mark, the next server waits longer and loses nothing.
            with suppress(OSError):
                write_mark(self.path, self._server, "stop", self._number)

    def _delete_superseded(self) -> None:
        """Delete the files that the latest snapshot holds, once it must have been uploaded."""
        with self._lock:
            snapshot, wait = self._snapshot_number, self._snapshot_uploaded_at - time.monotonic()
        if wait > 0 and self._stopped.wait(wait):
            raise ReplacedError
        self._wait_for_second_copies()
        superseded = [f.path for f in list_files(self.path) if self._is_superseded(f, snapshot)]
        with ThreadPoolExecutor(_DELETIONS_AT_ONCE) as pool:
            list(pool.map(lambda path: path.unlink(missing_ok=True), superseded))

    def _is_superseded(self, file: StoredFile, snapshot: int) -> bool:
        if file.server == self._server:
            newest = snapshot - (file.kind == "snapshot")
            return file.holds_data and file.number <= newest
        if file.kind == "replaced" and file.server in self._takeover.silent:
            return False
        return file.number <= self._restoration.absorbed.get(file.server, -1)

    def _write_change(self, lines: IO[bytes]) -> StoredFile:
        self._refuse_if_replaced()
        change = self._own("change", self._number + 1)
        change.write({"saved_at": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"}, lines)
        return change

    def _write_snapshot(self, connection: sqlite3.Connection, number: int) -> None:
        self._refuse_if_replaced()
        # A server that started after this one is not this one's to sum up.
        absorbed = {key: n for key, n in self._restoration.absorbed.items() if key < self._server}
        self._restoration.absorbed = absorbed
        about = {"absorbed": absorbed, "losses": self._restoration.losses}
        with TemporaryDirectory(prefix="qacap-") as scratch, scratch_file() as read_back:
            with closing(sqlite3.connect(copied := Path(scratch, "snapshot.db"))) as target:
                connection.backup(target)
            for copy in COPIES:
                snapshot = self._own("snapshot", number, copy)
                with copied.open("rb") as content:
                    snapshot.write(about, content)
                if snapshot.read(read_back) is None:
                    snapshot.path.unlink(missing_ok=True)
                    raise OSError(0, "it did not keep a file as it was written")
        self._refuse_if_replaced()
        self._snapshot_number = number
        self._snapshot_uploaded_at = time.monotonic() + self.upload_seconds

    def _store_what_commands_change(self) -> None:
        """The other side of `stored_by_server`. What fails is tried again."""
        with suppress(OSError):
            if self.upload_seconds:
                self._delete_superseded()
        while not self._stopped.wait(WATCH_SECONDS):
            with suppress(OSError, sqlite3.Error):
                for request in list(self._database.parent.glob("*.asked")):
                    self._snapshot_whatever_changed()
                    self.delete_what_was_erased(None if request.name.startswith("erase") else ())
                    request.rename(request.with_suffix(".stored"))

    def _snapshot_whatever_changed(self) -> None:
        with closing(sqlite3.connect(self._database)) as connection, scratch_file() as no_rows:
            # This waits for the command to commit.
            connection.executescript("begin immediate; rollback")
            with self._lock:
                # A file is never written twice, so the snapshot needs a new number.
                if self._number == self._snapshot_number:
                    self._copy(self._write_change(no_rows))
                    self._number += 1
                self._write_snapshot(connection, self._number)

    def _copy(self, change: StoredFile) -> None:
        try:
            with change.path.open("rb") as content:
                write_durably(self._own("change", change.number, COPIES[1]).path, content)
        except OSError as error:
            log.warning("%s has no second copy: %s.", change.path.name, error.strerror)

    def _wait_for_second_copies(self) -> None:
        self._second_copies.submit(lambda: None).result()

    def _refuse_if_replaced(self) -> None:
        if self._stopped.is_set() or self._own("replaced").path.exists():
            raise ReplacedError

    def _watch(self) -> None:
        """Answer a new server's request at once, even while nobody is saving."""
        all_seen_at: float | None = time.monotonic() + self._takeover.patience_seconds
        while not self._stopped.wait(WATCH_SECONDS):
            with suppress(OSError):
                if self._own("replaced").path.exists():
                    log.warning(
                        "A newer server has taken over %s. This one saves no more.", self.path
                    )
                    self.close()
                elif self._number and all_seen_at and time.monotonic() > all_seen_at:
                    self._report_unseen_servers()
                    all_seen_at = None

    def _report_unseen_servers(self) -> None:
        """Only a folder that lags more than was declared can have hidden one at the start."""
        known = self._restoration.absorbed.keys() | self._restoration.losses.keys()
        self._takeover.ask_earlier_servers_to_stop()
        earlier = {
            f.server for f in list_files(self.path) if f.holds_data and f.server < self._server
        }
        for server in earlier - known:
            log.error(
                "The storage folder showed server %d too late, so this server lacks what that one "
                "saved. `qacap space restore --server %d` recovers it. Set --storage-lag.",
                server,
                server,
            )

    def _own(self, kind: Kind, number: int = 0, copy: str = COPIES[0]) -> StoredFile:
        return StoredFile.named(self.path, self._server, kind, number, copy)


@contextmanager
def stored_by_server(database: Path, erases: bool) -> Iterator[None]:
    """For a command that commits to a running server's database: wait until that has stored it."""
    request = database.with_name(f"{'erase' if erases else 'write'}-{secrets.token_hex(8)}.asked")
    # Before the commit, so that the server stores it even if this process is then killed.
    request.touch()
    yield
    give_up_at = time.monotonic() + _COMMAND_WAIT_SECONDS
    while request.exists() and time.monotonic() < give_up_at:
        time.sleep(0.05)
    if not request.with_suffix(".stored").exists():
        raise OSError(0, "the server has not stored the change, so a restart would undo it")
    request.with_suffix(".stored").unlink()
