"""Reading format 1, in which a snapshot is a bare database and a change is SQL statements."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from qacap.database.storage_folder.changed_rows import blob_from_json
from qacap.database.storage_folder.stored_file import StoredFile, newer_format

_LAST_LINE = b'{"format_version": 1}\n'
# Statements on any other table rely on ids that earlier changes handed out. After a lost change
# they would give answers to the wrong items and raters.
_TABLES_WITHOUT_IDS = {"judgements", "photos", "previews"}
_WRITES = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}


def copy_snapshot(snapshot: Path, database: Path) -> bool:
    """Copy the snapshot, and return whether it is whole."""
    shutil.copyfile(snapshot, database)
    try:
        with closing(sqlite3.connect(database)) as connection:
            (verdict,) = connection.execute("pragma integrity_check").fetchone()
            (pages,) = connection.execute("pragma page_count").fetchone()
            (page_size,) = connection.execute("pragma page_size").fetchone()
    except sqlite3.DatabaseError:
        return False
    return bool(verdict == "ok" and 0 < pages * page_size == snapshot.stat().st_size)


def is_whole(file: StoredFile) -> bool:
    if file.kind == "change":
        return file.path.read_bytes().endswith(_LAST_LINE)
    with TemporaryDirectory(prefix="qacap-") as scratch:
        return copy_snapshot(file.path, Path(scratch, "snapshot.db"))


def replay(change: Path, connection: sqlite3.Connection, after_a_loss: bool) -> bool:
    """Run all of a change's statements or none of them, and return which."""
    connection.execute("pragma foreign_keys = on")
    connection.execute("begin")
    connection.set_authorizer(_only_tables_without_ids if after_a_loss else None)
    try:
        with change.open("rb") as lines:
            for line in lines:
                if line == _LAST_LINE:
                    connection.commit()
                    return True
                statement = json.loads(line, object_hook=blob_from_json)
                if isinstance(statement, dict) and statement.get("format_version", 1) != 1:
                    raise newer_format(change)
                connection.execute(*statement)
    except (sqlite3.Error, ValueError, TypeError):
        pass
    finally:
        connection.set_authorizer(None)
        connection.rollback()
    return False


def _only_tables_without_ids(action: int, table: str | None, *_: str | None) -> int:
    is_refused = action in _WRITES and table not in _TABLES_WITHOUT_IDS
    return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK
