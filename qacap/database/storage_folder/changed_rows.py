"""A transaction as the rows that it left behind, one JSON line each, whatever the tables are.

A line holds a whole row, not a difference. So it can be applied even if an earlier one is lost.
"""

import base64
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any


class RowRecorder:
    """Notes which rows a connection touches, in a temporary table that a rollback undoes too."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        tables = connection.execute(
            """select name, sql like '%without rowid%' from sqlite_master
            where type = 'table' and name not glob 'sqlite_*'"""
        ).fetchall()
        self._keys = {
            name: _primary_key(connection, name) if without_rowid else ["rowid"]
            for name, without_rowid in tables
        }
        self._width = max(map(len, self._keys.values()))

    def watch(self, connection: sqlite3.Connection) -> None:
        slots = ", ".join(f"key_{place}" for place in range(self._width))
        statements = [f"create temp table touched_rows (name, {slots})"]
        events = {"insert": ["new"], "update": ["old", "new"], "delete": ["old"]}
        for index, (table, key) in enumerate(self._keys.items()):
            for event, versions in events.items():
                notes = "".join(self._note(index, key, version) for version in versions)
                statements.append(
                    f"create temp trigger touch_{index}_{event} after {event} "
                    f"on main.{_quoted(table)} begin {notes} end"
                )
        connection.executescript(";".join(statements))

    def write_touched(self, connection: sqlite3.Connection, lines: IO[bytes]) -> bool:
        """Write each row that was touched since the last call. Return whether there were any."""
        tables = list(self._keys.items())
        touched = connection.execute("select distinct * from touched_rows").fetchall()
        for index, *values in touched:
            table, columns = tables[index]
            key = dict(zip(columns, values, strict=False))
            found = connection.execute(
                f"select * from {_quoted(table)} where {_matching(key)}", list(key.values())
            )
            names, row = [column[0] for column in found.description], found.fetchone()
            line = {"table": table, "key": key, "row": row and dict(zip(names, row, strict=True))}
            lines.write(json.dumps(line, default=_blob_as_json).encode() + b"\n")
        connection.execute("delete from touched_rows")
        return bool(touched)

    def _note(self, index: int, key: list[str], version: str) -> str:
        values = [f"{version}.{_quoted(column)}" for column in key]
        values += ["null"] * (self._width - len(key))
        return f"insert into touched_rows values ({index}, {', '.join(values)});"


def apply_rows(lines: Iterable[bytes], connection: sqlite3.Connection) -> None:
    """Make each row as its line says. Foreign keys must be off, and triggers set aside."""
    for line in lines:
        change = json.loads(line, object_hook=blob_from_json)
        table, key = _quoted(change["table"]), change["key"]
        if change["row"] is None:
            connection.execute(f"delete from {table} where {_matching(key)}", list(key.values()))
        else:
            row = key | change["row"]
            columns, places = ", ".join(map(_quoted, row)), ", ".join("?" * len(row))
            statement = f"insert or replace into {table} ({columns}) values ({places})"
            connection.execute(statement, list(row.values()))


@contextmanager
def triggers_set_aside(connection: sqlite3.Connection) -> Iterator[None]:
    """What the triggers did is among the recorded rows, and must not be done twice."""
    query = "select name, sql from sqlite_master where type = 'trigger'"
    triggers = connection.execute(query).fetchall()
    for name, _ in triggers:
        connection.execute(f"drop trigger {_quoted(name)}")
    yield
    for _, definition in triggers:
        connection.execute(definition)


def remove_orphans(connection: sqlite3.Connection) -> Counter[str]:
    """Delete rows whose parent is lost, which a new row with its id would adopt. Count them."""
    removed: Counter[str] = Counter()
    check = "select distinct [table], fkid from pragma_foreign_key_check"
    total = -1
    while total < (total := removed.total()):
        for table, constraint in connection.execute(check).fetchall():
            query = "select [table], [from], [to] from pragma_foreign_key_list(?) where id = ?"
            links = connection.execute(query, [table, constraint]).fetchall()
            parent = links[0][0]
            own = ", ".join(_quoted(column) for _, column, _ in links)
            targets = [column for *_, column in links if column] or _primary_key(connection, parent)
            theirs = ", ".join(map(_quoted, targets))
            is_set = " and ".join(f"{_quoted(column)} is not null" for _, column, _ in links)
            removed[table] += connection.execute(
                f"delete from {_quoted(table)} where {is_set} "
                f"and ({own}) not in (select {theirs} from {_quoted(parent)})"
            ).rowcount
    return removed


def blob_from_json(value: dict[str, Any]) -> Any:
    return base64.b64decode(value["$base64"]) if "$base64" in value else value


def _blob_as_json(blob: bytes) -> dict[str, str]:
    return {"$base64": base64.b64encode(blob).decode()}


def _primary_key(connection: sqlite3.Connection, table: str) -> list[str]:
    query = "select name from pragma_table_info(?) where pk order by pk"
    return [name for (name,) in connection.execute(query, [table])]


def _matching(key: Iterable[str]) -> str:
    return " and ".join(f"{_quoted(column)} = ?" for column in key)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
