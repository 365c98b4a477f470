"""Opening a table as people and rating tools save it: CSV, TSV, Markdown, Excel or JSON."""

import csv
import io
import json
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from qacap.data.cells import cell_text
from qacap.data.saved_table import (
    MAX_TABLE_BYTES,
    MOST_LINES_ABOVE,
    Column,
    MissingColumnsError,
    Record,
    Row,
    SavedTable,
    check_size,
    missing_columns,
)
from qacap.errors import QacapError
from qacap.files import Warn, read_limited, read_saved_text, warn_once

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(?:\[\s*\{|\{\s*")')
_FENCE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[\w -]*$", re.MULTILINE)

_DELIMITERS = ",;\t|"
_MOST_LINES_IN_A_HEADER = 100
_MOST_CHARACTERS_SEARCHED = 1_000_000
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
# The line under the header of a Markdown table.
_RULE = re.compile(r"(?=.*---)[-:|+=,;\s]+")

# The default refuses a valid file with one long cell, such as an embedded picture.
csv.field_size_limit(MAX_TABLE_BYTES)

# A small file can unpack to gigabytes.
MAX_UNPACKED_BYTES = 200_000_000
# The zip and XML parsers report bad data with any of these.
_BAD_DATA = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
)

_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")


def open_table(
    file: Path,
    required: Sequence[Column],
    warn: Warn | None = None,
    from_json: Callable[[Path, str, Sequence[Column]], SavedTable] | None = None,
    json_limit: int = MAX_TABLE_BYTES,
) -> SavedTable:
    """Read the table in a file whose header names every `required` column."""
    suffix = file.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(file, required)
    if suffix in (".xls", ".ods", ".numbers", ".parquet"):
        raise QacapError(f"{file} is in a format that qacap cannot read. Save it as xlsx or CSV.")
    limit = json_limit if suffix in _JSON_SUFFIXES else MAX_TABLE_BYTES
    text = read_table_text(file, limit, warn)
    if suffix in _JSON_SUFFIXES or _JSON_START.match(text):
        return (from_json or _read_json_rows)(file, text, required)
    return _read_delimited(file, text, required)


def read_table(file: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """Read a table's rows, with the `required` columns and any of the `optional` ones."""
    return open_table(file, required).rows([*required, *optional])


def read_table_text(file: Path, limit: int, warn: Warn | None = None) -> str:
    """A chatbot puts a table in a Markdown fence. The lines around one become empty lines."""
    text = read_saved_text(file, limit, warn or partial(warn_once, file)).text
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    parts = _FENCE.split(text) if "```" in text or "~~~" in text else [text]
    is_in_a_quoted_cell = parts[0].count('"') % 2
    if len(parts) == 1 or is_in_a_quoted_cell:
        return text
    return "".join(part if at % 2 else "\n" * part.count("\n") for at, part in enumerate(parts))


def _read_delimited(file: Path, text: str, required: Sequence[Column]) -> SavedTable:
    check_size(file, text.count("\n"), max(map(text.count, _DELIMITERS)))
    # Spaces after a closing quote would be an error to the strict parser. Files that were joined
    # end to end keep their byte-order marks.
    lines = [line.rstrip(" ").lstrip("\ufeff") + "\n" for line in text.split("\n")]
    header, delimiter, header_end = _find_header(file, lines, required)
    if delimiter == "\t":
        records = _split_at_tabs(file, lines, header_end, len(header[1]))
    else:
        records = list(_split_quoted(file, lines, header_end, delimiter))
    records = [record for record in records if not _RULE.fullmatch(lines[record[0] - 1])]
    _refuse_spilt_cells(file, header[1], records, delimiter)
    return SavedTable(file, header, records)


def _find_header(
    file: Path, lines: list[str], required: Sequence[Column]
) -> tuple[Record, str, int]:
    """The first row that names the columns, its delimiter, and the number of its last line."""
    tried: list[list[str]] = []
    characters = 0
    for start, line in enumerate(lines[:MOST_LINES_ABOVE]):
        if (characters := characters + len(line)) > _MOST_CHARACTERS_SEARCHED and tried:
            break
        for delimiter in _DELIMITERS:
            following = lines[start : start + _MOST_LINES_IN_A_HEADER]
            reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True)
            names = [name.strip() for name in next(reader)]
            if not missing_columns(names, required):
                return (start + 1, names), delimiter, start + reader.line_num
            tried.append(names)
    raise MissingColumnsError(file, tried, required)


def _split_quoted(file: Path, lines: list[str], start: int, delimiter: str) -> Iterator[Record]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error:
        raise QacapError(
            f"{file}, line {line}: a quoted cell does not end properly. Put the whole cell in "
            'quotes, and write a quote inside it as "".'
        ) from None


def _split_at_tabs(file: Path, lines: list[str], start: int, width: int) -> list[Record]:
    """Spreadsheets quote the cells of a TSV file, and most scripts do not."""
    try:
        records = list(_split_quoted(file, lines, start, "\t"))
    except QacapError:
        pass
    else:
        if not any(_swallows_a_row(lines, record, width) for record in records):
            return records
    return [
        (number, [_unquoted(cell.strip()) for cell in line.split("\t")])
        for number, line in enumerate(lines[start:], start + 1)
    ]


def _swallows_a_row(lines: list[str], record: Record, width: int) -> bool:
    """Whether a quote that is part of the text was taken to open a cell of several lines."""
    line, cells = record
    if not any("\n" in cell and "\t" in cell for cell in cells):
        return False
    # A real cell of several lines may hold a tab, but its lines are not each as wide as a row.
    spanned = lines[line - 1 : line + sum(cell.count("\n") for cell in cells)]
    fewest_tabs = min(width - 1, lines[line - 1].count("\t"))
    return all(each.count("\t") >= max(fewest_tabs, 1) for each in spanned if each.strip())


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def _refuse_spilt_cells(
    file: Path, names: list[str], records: list[Record], delimiter: str
) -> None:
    """An unquoted delimiter would cut a cell short, and shift the cells after it."""
    filled = [(line, cells) for line, cells in records if any(cells)]
    widths = {len(cells) for _, cells in filled}
    # A spreadsheet pads every row, the header too, to reach any notes beside the table.
    if widths == {len(names)} and len(filled) > 1:
        return
    named_width = max(at for at, name in enumerate(names, 1) if name)
    # Spare empty cells are harmless only when every row has them.
    usual_width = min((width for width in widths if width >= named_width), default=named_width)
    for line, cells in filled:
        if len(cells) > usual_width or any(cells[named_width:]):
            raise QacapError(
                f"{file}, line {line}: this row has more cells than the header has names. If a "
                f"cell holds {delimiter!r}, put it in double quotes. Otherwise, name the column."
            )


def _read_workbook(file: Path, required: Sequence[Column]) -> SavedTable:
    try:
        sheets = _read_sheets(file)
    except _BAD_DATA:
        raise QacapError(
            f"{file} is damaged, has a password, or is not an Excel workbook. Save it again as "
            "xlsx or CSV."
        ) from None
    tables = {}
    for title, records in sheets.items():
        for at, (_, cells) in enumerate(records[:MOST_LINES_ABOVE]):
            if not missing_columns(cells, required):
                tables[title] = SavedTable(file, records[at], records[at + 1 :])
                break
    if len(tables) > 1:
        raise QacapError(f"{file} has such a table on the sheets {' and '.join(tables)}. Keep one.")
    if not tables:
        tried = [cells for records in sheets.values() for _, cells in records[:MOST_LINES_ABOVE]]
        raise MissingColumnsError(file, tried, required)
    return tables.popitem()[1]


def _read_sheets(file: Path) -> dict[str, list[Record]]:
    """Each visible sheet's filled rows. A formula gives the value that was last saved."""
    import openpyxl

    content = io.BytesIO(read_limited(file, MAX_TABLE_BYTES))
    if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNPACKED_BYTES:
        raise QacapError(
            f"{file} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV."
        )
    sheets: dict[str, list[Record]] = {}
    cells = 0
    # openpyxl warns of each feature that it would lose on saving.
    with warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            # Some programs declare a wrong size, which would cut the table short.
            sheet.reset_dimensions()
            sheets[sheet.title] = []
            for line, values in enumerate(sheet.values, 1):
                check_size(file, line, cells := cells + len(values))
                if values.count(None) < len(values):
                    sheets[sheet.title].append((line, list(map(cell_text, values))))
    return sheets


def _read_json_rows(file: Path, text: str, required: Sequence[Column]) -> SavedTable:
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
