"""Rebuilding a database from a storage folder, and naming what could not be recovered."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from qacap.database.storage_folder import changed_rows, version_1
from qacap.database.storage_folder.stored_file import COPIES, StoredFile, list_files, scratch_file
from qacap.errors import QacapError


class NoSnapshotError(QacapError):
    """The folder has been used, but holds no whole copy of the database to start from."""


@dataclass
class Restoration:
    """What a rebuilt database holds of each server's files, and what it lacks."""

    # For each server, the number up to which its files are wholly in the database.
    absorbed: dict[int, int] = field(default_factory=dict)
    # For each server, sentences that name what was lost. Its files are never deleted.
    losses: dict[int, list[str]] = field(default_factory=dict)
    # Files that a server was killed while writing, before it told anyone that they were saved.
    unfinished: list[Path] = field(default_factory=list)
    # False if every loss was already known when the snapshot was taken.
    has_new_losses: bool = False

    @property
    def loss_sentences(self) -> list[str]:
        return [sentence for each in self.losses.values() for sentence in each]

    def add_loss(self, server: int, sentence: str) -> None:
        self.losses.setdefault(server, []).append(sentence)
        self.has_new_losses = True


def restore(folder: Path, database: Path, server: int | None = None) -> Restoration | None:
    """Write `database` from the newest whole snapshot and the changes since. Change no other file.

    Return None if the folder has never held a database. `server` picks one server's files.
    """
    files = [file for file in list_files(folder) if server in (None, file.server)]
    if not any(file.holds_data or file.number or file.is_version_1 for file in files):
        return None
    by_server = {key: list(group) for key, group in groupby(files, lambda file: file.server)}
    snapshot, restoration = _newest_whole_snapshot(folder, files, database)
    restoration.losses = {key: said for key, said in restoration.losses.items() if key in by_server}
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.executescript("pragma secure_delete = on; pragma synchronous = off")
        _apply_changes(snapshot, by_server.pop(snapshot.server), connection, restoration)
    for other, theirs in by_server.items():
        if snapshot.is_version_1 and other < snapshot.server:
            # In format 1, each generation began as a copy of the one before.
            restoration.absorbed[other] = theirs[-1].number
        elif other not in restoration.losses:
            _account_for_other_server(theirs, restoration)
    return restoration


def describe_unfinished(file: Path) -> str:
    """Tell the operator why a file that is cut short is no loss."""
    return (
        f"{file.name} is cut short, and was passed over. That is how a server leaves a file if it "
        "is killed while writing, before it tells anyone that the change is saved."
    )


def _newest_whole_snapshot(
    folder: Path, files: Sequence[StoredFile], database: Path
) -> tuple[StoredFile, Restoration]:
    for file in reversed([file for file in files if file.kind == "snapshot"]):
        if file.is_version_1:
            if version_1.copy_snapshot(file.path, database):
                return file, Restoration()
            continue
        with database.open("w+b") as content:
            about = file.read(content)
        if about:
            absorbed = {int(server): number for server, number in about["absorbed"].items()}
            losses = {int(server): said for server, said in about["losses"].items()}
            return file, Restoration(absorbed, losses)
    database.unlink(missing_ok=True)
    raise NoSnapshotError(
        f"Nothing can be restored from {folder}: every snapshot of the database is missing or "
        "damaged. Its other files were left as they are. Put a snapshot back from a backup, "
        "or name another folder."
    )


def _apply_changes(
    snapshot: StoredFile,
    files: Sequence[StoredFile],
    connection: sqlite3.Connection,
    restoration: Restoration,
) -> None:
    copies: dict[int, list[StoredFile]] = defaultdict(list)
    for file in files:
        if file.kind == "change" and file.number > snapshot.number:
            copies[file.number].append(file)
    apply = _replay_version_1 if snapshot.is_version_1 else _apply_version_2
    saved_at, server = apply(copies, connection), snapshot.server
    last = _last_finished(files, restoration)
    lost = [number for number in range(snapshot.number + 1, last + 1) if number not in saved_at]
    if not lost:
        restoration.absorbed[server] = last
        return
    for first, final in _runs(lost):
        restoration.add_loss(server, _name_lost(snapshot, first, final, saved_at))
    for table, count in changed_rows.remove_orphans(connection).items():
        restoration.add_loss(server, f"{count:,} rows of {table} belonged to rows that were lost.")


def _apply_version_2(
    copies: dict[int, list[StoredFile]], connection: sqlite3.Connection
) -> dict[int, str]:
    """Return when each change that could be applied was saved."""
    saved_at = {}
    connection.execute("begin")
    with changed_rows.triggers_set_aside(connection), scratch_file() as lines:
        for number, files in copies.items():
            if about := next(filter(None, (file.read(lines) for file in files)), None):
                changed_rows.apply_rows(lines, connection)
                saved_at[number] = about["saved_at"]
    connection.commit()
    return saved_at


def _replay_version_1(
    copies: dict[int, list[StoredFile]], connection: sqlite3.Connection
) -> dict[int, str]:
    """Like `_apply_version_2`, but this format kept no times."""
    saved_at: dict[int, str] = {}
    for number, files in copies.items():
        if version_1.replay(files[0].path, connection, after_a_loss=len(saved_at) < number - 1):
            saved_at[number] = ""
    return saved_at


def _account_for_other_server(files: Sequence[StoredFile], restoration: Restoration) -> None:
    server, last = files[-1].server, _last_finished(files, restoration)
    absorbed = restoration.absorbed.get(server, -1)
    left_out = [f for f in files if (f.holds_data or f.number) and absorbed < f.number <= last]
    if not left_out:
        restoration.absorbed[server] = max(absorbed, last)
    elif absorbed >= 0:
        late = _changes(absorbed + 1, last)
        restoration.add_loss(server, f"{late} of server {server} reached the folder too late.")
    else:
        restoration.add_loss(
            server,
            f"What server {server} saved, up to its change {last}, is left out. Either its "
            "snapshot is lost, or it ran beside another server and neither saw the other. "
            f"`qacap space restore --server {server}` rebuilds its own database if it can.",
        )


def _last_finished(files: Sequence[StoredFile], restoration: Restoration) -> int:
    """A server's last number, unless that file is cut and no second copy or stop mark follows."""
    last, *others = [file for file in files if file.number == files[-1].number]
    is_first_copy = not last.path.name.endswith(f".{COPIES[1]}.zip")
    if last.holds_data and is_first_copy and not others and not _is_readable(last):
        restoration.unfinished.append(last.path)
        return last.number - 1
    return last.number


def _is_readable(file: StoredFile) -> bool:
    if file.is_version_1:
        return version_1.is_whole(file)
    with scratch_file() as content:
        return file.read(content) is not None


def _name_lost(snapshot: StoredFile, first: int, last: int, saved_at: dict[int, str]) -> str:
    named = f"{_changes(first, last)} of server {snapshot.server} could not be recovered."
    if snapshot.is_version_1:
        return (
            f"{named} In format 1, qacap-{snapshot.server}-{first}.jsonl is missing or damaged, "
            "or relies on an earlier file that is."
        )
    bounds = {"after": saved_at.get(first - 1), "before": saved_at.get(last + 1)}
    when = " and ".join(f"{word} {time}" for word, time in bounds.items() if time)
    return f"{named} That is what was saved {when}." if when else named


def _changes(first: int, last: int) -> str:
    return f"Change {first}" if first == last else f"Changes {first} to {last}"


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    runs = (list(run) for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [(run[0][1], run[-1][1]) for run in runs]
