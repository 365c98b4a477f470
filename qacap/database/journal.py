"""One transaction's statements as JSON Lines, so that it can be done again."""

import base64
import json
import re
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from qacap.errors import QacapError

FORMAT_VERSION = 1
# The last line. A file without it was cut short, and nobody was told that it was saved.
_END = json.dumps({"format_version": FORMAT_VERSION}).encode() + b"\n"
_CHANGES_NOTHING = re.compile(r"\s*(select|pragma|begin|commit)\b", re.IGNORECASE)


class RecordingConnection(sqlite3.Connection):
    """qacap's statements take times and random values as parameters, so they repeat exactly."""

    record: IO[bytes] | None = None

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        cursor = super().execute(sql, parameters)
        self._note(sql, [parameters])
        return cursor

    def executemany(self, sql: str, parameters: Iterable[Any], /) -> sqlite3.Cursor:
        cursor = super().executemany(sql, rows := list(parameters))
        self._note(sql, rows)
        return cursor

    def _note(self, sql: str, rows: list[Any]) -> None:
        if self.record and not _CHANGES_NOTHING.match(sql):
            for row in rows:
                self.record.write(json.dumps([sql, row], default=_blob_as_json).encode() + b"\n")


def finish(record: IO[bytes]) -> None:
    record.write(_END)
    record.seek(0)


def replay(file: Path, connection: sqlite3.Connection) -> None:
    """All of the file's statements, or none if it was cut short."""
    connection.execute("begin")
    with file.open("rb") as lines:
        for line in lines:
            if line == _END:
                return connection.commit()
            if line.startswith(b"{") and line.endswith(b"\n"):
                raise QacapError(f"{file} was written by a newer qacap. Upgrade qacap.")
            if line.endswith(b"\n"):
                connection.execute(*json.loads(line, object_hook=_blob_from_json))
    return connection.rollback()


def _blob_as_json(blob: bytes) -> dict[str, str]:
    return {"$base64": base64.b64encode(blob).decode()}


def _blob_from_json(value: dict[str, Any]) -> Any:
    return base64.b64decode(value["$base64"]) if "$base64" in value else value
