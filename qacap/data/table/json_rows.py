"""Tables in JSON: one object a line, a list of objects, or Label Studio's export."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from qacap.data.table.cells import cell_text
from qacap.data.table.rows import (
    Column,
    MissingColumnsError,
    Row,
    SavedTable,
    check_size,
    missing_columns,
)
from qacap.errors import QacapError

_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")


def read_json_rows(file: Path, text: str, required: Sequence[Column]) -> SavedTable:
    values = list(json_values(file, text))
    if len(values) == 1 and (entries := _entries(values[0][1], required)) is not None:
        return table_of(file, list(enumerate(entries, 1)), "entry", required)
    return table_of(file, values, "line", required)


def table_of(
    file: Path, values: Sequence[tuple[int, Any]], unit: str, required: Sequence[Column]
) -> SavedTable:
    """Make a table of JSON objects, each given with the number of its line or entry."""
    check_size(file, len(values), 0)
    rows = [row for number, value in values for row in _rows(Row(file, number, {}, unit), value)]
    names = list(dict.fromkeys(name for row in rows for name in row.cells))
    check_size(file, len(rows), len(rows) * len(names))
    if missing_columns(names, required):
        raise MissingColumnsError(file, [names], required)
    records = [(row.line, [row.cells.get(name, "") for name in names]) for row in rows]
    return SavedTable(file, (1, names), records, unit)


def json_values(file: Path, text: str) -> Iterator[tuple[int, Any]]:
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
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"two keys are named {key[:40]!r}. Keep one")
    return values


def _entries(value: Any, required: Sequence[Column]) -> list[Any] | None:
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
        for fields in _task_rows(value) if is_task(value) else [value]:
            cells = {key.strip().casefold(): cell_text(each) for key, each in fields.items()}
            if len(cells) < len(fields):
                raise place.error("two keys have the same name. Keep one.")
            "".join([*cells, *cells.values()]).encode()
            yield Row(place.file, place.line, cells, place.unit)
    except UnicodeError:
        raise place.error("a \\u escape here is half of a character. Remove it.") from None
    except RecursionError:
        raise place.error("this JSON is nested too deeply.") from None


def is_task(entry: dict[str, Any]) -> bool:
    """Whether an entry is from Label Studio's full JSON export."""
    return isinstance(entry.get("data"), dict) and isinstance(entry.get("annotations"), list)


def _task_rows(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A row for each annotation, as in the JSON-MIN export: data, `id`, `annotator`, answers."""
    for annotation in _objects(task["annotations"]):
        if annotation.get("was_cancelled"):
            continue
        annotator = annotation.get("completed_by")
        if isinstance(annotator, dict):
            annotator = annotator.get("email") or annotator.get("id")
        answers: dict[str, list[Any]] = {}
        for result in _objects(annotation.get("result")):
            answers.setdefault(str(result.get("from_name")), []).append(result.get("value"))
        yield {"id": task.get("id"), **task["data"], "annotator": annotator, **answers}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
