"""How a new server makes sure that it has everything which earlier servers called saved.

A Space starts its new server before it stops the old one, and each sees the other's files late.
So the new one asks the old one to stop, and waits for the mark that gives its last change.
"""

import logging
import secrets
import socket
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil

from qacap.database.storage_folder.restoring import NoSnapshotError, Restoration, restore
from qacap.database.storage_folder.stored_file import StoredFile, list_files, write_mark
from qacap.version import VERSION

# The longest that a Hugging Face bucket takes to show one machine's file to another.
BUCKET_LAG_SECONDS = 30
_MARGIN_SECONDS = 5
_LOOK_SECONDS = 1

log = logging.getLogger(__name__)


class Takeover:
    """One server's start. `lag_seconds` is how late the folder is known to show new files."""

    def __init__(self, folder: Path, database: Path, lag_seconds: float) -> None:
        self._folder, self._database, self._lag_seconds = folder, database, lag_seconds
        # Also where no lag was declared: a server that has not stopped may be on another machine.
        self.patience_seconds = max(lag_seconds, BUCKET_LAG_SECONDS) + _MARGIN_SECONDS
        # Servers that never answered. They may only be paused, so the request to stop must stay.
        self.silent: set[int] = set()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        now = int(f"{datetime.now(UTC):%Y%m%d%H%M%S%f}"[:-3] + f"{secrets.randbelow(1000):03}")
        self.server = max([now, *(file.server + 1 for file in list_files(folder))])
        process = psutil.Process()
        about = {"place": _place(folder), "database": str(database), "qacap": VERSION}
        about |= {"process": process.pid, "process_started": process.create_time()}
        write_mark(folder, self.server, "start", about=about)

    def rebuild(self) -> Restoration | None:
        """Stop every earlier server, and then restore all that they saved."""
        self._stop_earlier_servers()
        marks = [f for f in list_files(self._folder) if f.kind == "start" and not f.is_version_1]
        all_ran_here = all(map(_ran_here, marks))
        is_late_possible = self._lag_seconds or not all_ran_here
        deadline = time.monotonic() + (self.patience_seconds if is_late_possible else 0)
        while True:
            is_last_try = time.monotonic() >= deadline
            try:
                restoration = restore(self._folder, self._database)
                if is_last_try or not (restoration and restoration.has_new_losses):
                    return restoration
            except NoSnapshotError:
                if is_last_try:
                    raise
            time.sleep(_MARGIN_SECONDS)

    def ask_earlier_servers_to_stop(self) -> set[int]:
        """Return those that may still be running."""
        files = [file for file in list_files(self._folder) if file.server < self.server]
        for file in files:
            if file.is_version_1 and file.kind == "snapshot":
                file.path.with_suffix(".closed").touch()
        running = {f.server for f in files if f.kind == "start" and not f.is_version_1}
        running -= {file.server for file in files if file.kind == "stop"}
        running -= {f.server for f in files if f.kind == "start" and _has_ended_here(f)}
        for server in running - {file.server for file in files if file.kind == "replaced"}:
            write_mark(self._folder, server, "replaced")
        return running

    def _stop_earlier_servers(self) -> None:
        # By then the folder shows every server that started before this one.
        all_seen_at = time.monotonic() + self._lag_seconds
        if self._lag_seconds:
            log.info("Waiting %g seconds for the storage folder to catch up.", self._lag_seconds)
        give_up_at: dict[int, float] = {}
        while True:
            now, running = time.monotonic(), self.ask_earlier_servers_to_stop()
            for server in running - give_up_at.keys():
                # The request takes one lag to reach it, and its last change one more to come back.
                give_up_at[server] = time.monotonic() + 2 * self.patience_seconds
                log.info(
                    "Server %d may still be using the storage folder. "
                    "Waiting up to %g seconds for it to stop.",
                    server,
                    2 * self.patience_seconds,
                )
            if now >= all_seen_at and all(now >= give_up_at[server] for server in running):
                break
            time.sleep(_LOOK_SECONDS)
        self.silent = running
        for server in running:
            write_mark(self._folder, server, "stop")


def database_of_running_server(folder: Path) -> Path | None:
    """The private database of the server that keeps the folder, if it runs on this machine."""
    files = list_files(folder)
    newest = {file.kind: file for file in files if file.server == files[-1].server}
    if newest.keys() - {"change"} != {"start", "snapshot"} or _has_ended_here(newest["start"]):
        return None
    about = newest["start"].read()
    if not (about and _ran_here(newest["start"]) and about.get("qacap") == VERSION):
        return None
    return Path(about["database"])


def _has_ended_here(start: StoredFile) -> bool:
    about = start.read()
    if not (about and _ran_here(start)):
        return False
    try:
        process = psutil.Process(about["process"])
        is_the_same = process.create_time() == about["process_started"]
        return not is_the_same or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _ran_here(start: StoredFile) -> bool:
    """Such a server saw the folder exactly as this process does."""
    about = start.read()
    return about is not None and about["place"] == _place(start.path.parent)


def _place(folder: Path) -> list[str]:
    return [socket.gethostname(), str(folder.resolve())]
