"""Tables with named columns, as people and spreadsheets save them."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.data.reading import read_text
from qacap.data.workbook import cell_text, read_sheets
from qacap.errors import QacapError

_DELIMITERS = ",;\t"
# A row's first line, and its cells.
_Record = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Row:
    file: Path
    line: int
    cells: dict[str, str]

    def error(self, cause: str) -> QacapError:
        return _error(self.file, self.line, cause)


@dataclass(frozen=True)
class _Header:
    line: int
    names: list[str]
    delimiter: str = ","


def read_table(file: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """Read the rows below the first line that names every `required` column, in any case.

    The suffix tells xlsx and JSON Lines from delimited text. A row's `cells` holds the trimmed
    text, perhaps empty, of each wanted column that the table has.
    """
    match file.suffix.lower():
        case ".xlsx" | ".xlsm":
            header, records = _read_workbook(file, required)
        case ".jsonl" | ".ndjson" | ".json":
            header, records = _read_json_lines(file, required)
        case ".xls" | ".ods" | ".numbers":
            raise QacapError(f"{file} is in a format that qacap cannot read. Save it as xlsx.")
        case _:
            header, records = _read_delimited(file, required)
    columns = _find_columns(file, header, [*required, *optional])
    return [
        Row(file, line, {name: cells[index] for name, index in columns.items()})
        for line, cells in records
    ]


def _read_delimited(file: Path, required: Sequence[str]) -> tuple[_Header, list[_Record]]:
    # Spaces after a closing quote would be an error to the strict parser.
    lines = [line.rstrip(" ") + "\n" for line in read_text(file).split("\n")]
    header = _find_header(file, lines, required)
    records = list(_filled(header, _split_lines(file, lines, header)))
    _refuse_spilt_cells(file, header, records)
    return header, records


def _read_workbook(file: Path, required: Sequence[str]) -> tuple[_Header, list[_Record]]:
    tables = {}
    for title, rows in read_sheets(file).items():
        numbered = enumerate(rows, 1)
        for line, cells in numbered:
            if set(_as_names(required)) <= set(names := _as_names(cells)):
                header = _Header(line, names)
                tables[title] = header, list(_filled(header, numbered))
    if len(tables) > 1:
        raise QacapError(f"{file} has such a table on the sheets {' and '.join(tables)}. Keep one.")
    if not tables:
        raise QacapError(f"{file} has no row that names the columns {' and '.join(required)}.")
    return tables.popitem()[1]


def _read_json_lines(file: Path, required: Sequence[str]) -> tuple[_Header, list[_Record]]:
    objects = {
        number: _json_cells(file, number, line)
        for number, line in enumerate(read_text(file).split("\n"), 1)
        if line.strip()
    }
    if not objects:
        raise QacapError(f"{file} is empty.")
    names = list(dict.fromkeys(name for cells in objects.values() for name in cells))
    if missing := [name for name in required if name.casefold() not in names]:
        raise QacapError(f"{file} has no line with the key {' or '.join(missing)}.")
    header = _Header(1, names)
    rows = ((line, [cells.get(name, "") for name in names]) for line, cells in objects.items())
    return header, list(_filled(header, rows))


def _json_cells(file: Path, number: int, line: str) -> dict[str, str]:
    """A list becomes one cell, with an entry a line."""
    try:
        # Objects come as tuples of pairs, so that a repeated key is not lost in silence.
        pairs = json.loads(line, object_pairs_hook=tuple)
        if not isinstance(pairs, tuple):
            raise ValueError("it does not start with {")
        cells = {
            key.strip().casefold(): "\n".join(
                map(cell_text, value if isinstance(value, list) else [value])
            )
            for key, value in pairs
        }
        # JSON can spell half of a character, which nothing else can store.
        "".join(cells.values()).encode()
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise _error(
            file, number, f"this is not a JSON object ({cause}). Write one whole object a line."
        ) from None
    if len(cells) < len(pairs):
        raise _error(file, number, "two keys have the same name. Keep one.")
    return cells


def _find_header(file: Path, lines: Sequence[str], required: Sequence[str]) -> _Header:
    wanted = {name.casefold() for name in required}
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error as error:
                raise _error(file, number, f"this is not a table's row ({error}).") from None
            if wanted <= set(names := _as_names(cells)):
                return _Header(number, names, delimiter)
    for number, line in enumerate(lines, 1):
        if line.strip():
            raise _error(
                file,
                number,
                f"the table starts with {line.strip()[:60]!r}, and no line names the columns "
                f"{' and '.join(required)}. Add such a header, separated by commas, semicolons "
                "or tabs.",
            )
    raise QacapError(f"{file} is empty.")


def _find_columns(file: Path, header: _Header, wanted: Sequence[str]) -> dict[str, int]:
    columns = {}
    for name in wanted:
        if header.names.count(name.casefold()) > 1:
            raise _error(file, header.line, f"more than one column is named {name}. Keep one.")
        if name.casefold() in header.names:
            columns[name] = header.names.index(name.casefold())
    return columns


def _filled(header: _Header, records: Iterable[_Record]) -> Iterator[_Record]:
    """The rows that hold data, padded to the header's width."""
    for line, cells in records:
        # Tables joined end to end repeat their header.
        if any(cells) and _as_names(cells) != header.names:
            yield line, cells + [""] * (len(header.names) - len(cells))


def _split_lines(file: Path, lines: Sequence[str], header: _Header) -> Iterator[_Record]:
    reader = csv.reader(
        lines[header.line :], delimiter=header.delimiter, skipinitialspace=True, strict=True
    )
    line = header.line + 1
    try:
        for record in reader:
            yield line, [cell.strip() for cell in record]
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise _error(
            file,
            line,
            f"a quoted cell does not end properly ({error}). Put the whole cell in quotes, and "
            'write a quote inside it as "".',
        ) from None


def _refuse_spilt_cells(file: Path, header: _Header, records: Sequence[_Record]) -> None:
    """An unquoted delimiter would cut a cell short, and shift the cells after it."""
    named_width = max(index for index, name in enumerate(header.names, 1) if name)
    # Spare empty cells are harmless only when every row has them.
    usual_width = min((len(cells) for _, cells in records), default=0)
    for line, cells in records:
        if len(cells) > usual_width or any(cells[named_width:]):
            raise _error(
                file,
                line,
                f"this row has more cells than the header has columns. If a cell holds "
                f"{header.delimiter!r}, put the cell in double quotes.",
            )


def _as_names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _error(file: Path, line: int, cause: str) -> QacapError:
    return QacapError(f"{file}, line {line}: {cause}")
