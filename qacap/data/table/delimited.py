"""CSV and TSV files, and Markdown's tables."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from qacap.data.table.rows import (
    MAX_TABLE_BYTES,
    MOST_LINES_ABOVE,
    Column,
    MissingColumnsError,
    Record,
    SavedTable,
    check_size,
    missing_columns,
)
from qacap.errors import QacapError

_DELIMITERS = ",;\t|"
_MOST_LINES_IN_A_HEADER = 100
_MOST_CHARACTERS_SEARCHED = 1_000_000
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
# The line under the header of a Markdown table.
_RULE = re.compile(r"(?=.*---)[-:|+=,;\s]+")

# The default refuses a valid file with one long cell, such as an embedded picture.
csv.field_size_limit(MAX_TABLE_BYTES)


def read_delimited(file: Path, text: str, required: Sequence[Column]) -> SavedTable:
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
