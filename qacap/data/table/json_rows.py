"""Tables in JSON: one object a line, a list of objects, or Label Studio's export."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from qacap.data.reading import decode_text
from qacap.data.table.cells import cell_text
from qacap.data.table.header import MissingColumnsError, missing_columns
from qacap.data.table.label_studio import is_task, task_rows
from qacap.data.table.rows import MAX_TABLE_BYTES, Row, SavedTable, check_size
from qacap.errors import QacapError
from qacap.files import read_limited

_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")


def read_json_rows(file: Path, required: Sequence[str]) -> SavedTable:
    values = list(_top_values(file, decode_text(read_limited(file, MAX_TABLE_BYTES))))
    unit = "line"
    if len(values) == 1 and (entries := _entries(values[0][1], required)) is not None:
        unit, values = "entry", list(enumerate(entries, 1))
    check_size(file, len(values), 0)
    rows = [row for number, value in values for row in _rows(Row(file, number, {}, unit), value)]
    names = list(dict.fromkeys(name for row in rows for name in row.cells))
    check_size(file, len(rows), len(rows) * len(names))
    if missing_columns(names, required):
        raise MissingColumnsError(file, [names], required)
    records = [(row.line, [row.cells.get(name, "") for name in names]) for row in rows]
    return SavedTable(file, (1, names), records, unit)


def _top_values(file: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value in the text, with the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)
    line, counted, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            # A line that is cut short is found out only on the next one.
            place = error.lineno if text[counted] == "[" else line
            raise QacapError(f"{file}, line {place}: this is not JSON ({error.msg}).") from None
        except ValueError as error:
            raise QacapError(f"{file}, line {line}: {error}.") from None
        except RecursionError:
            raise QacapError(f"{file}, line {line}: this JSON is nested too deeply.") from None
        yield line, value


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError("two keys have the same name. Keep one")
    return values


def _entries(value: Any, required: Sequence[str]) -> list[Any] | None:
    """The rows of a list, or of an object that wraps one, as {"data": [...]} does."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and missing_columns(list(value), required) and not is_task(value):
        lists = [each for each in value.values() if isinstance(each, list)]
        tables = [each for each in lists if each and isinstance(each[0], dict)]
        return tables[0] if len(tables) == 1 else None
    return None


def _rows(place: Row, value: Any) -> Iterator[Row]:
    if not isinstance(value, dict):
        raise place.error('this is not a JSON object. Write each row as {"column": "value"}.')
    try:
        for fields in task_rows(value) if is_task(value) else [value]:
            cells = {key.strip().casefold(): cell_text(each) for key, each in fields.items()}
            if len(cells) < len(fields):
                raise place.error("two keys have the same name. Keep one.")
            "".join([*cells, *cells.values()]).encode()
            yield Row(place.file, place.line, cells, place.unit)
    except UnicodeError:
        raise place.error("a \\u escape here is half of a character. Remove it.") from None
    except RecursionError:
        raise place.error("this JSON is nested too deeply.") from None
