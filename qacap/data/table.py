"""Tables with named columns, as people and spreadsheets save them."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.data.reading import read_text
from qacap.errors import QacapError

_DELIMITERS = ",;\t"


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
    delimiter: str
    names: list[str]


def read_table(file: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """Read the rows below the first line that names every `required` column, in any case.

    A row's `cells` holds the trimmed text, perhaps empty, of each wanted column that the table has.
    """
    # Spaces after a closing quote would be an error to the strict parser.
    lines = [line.rstrip(" ") + "\n" for line in read_text(file).split("\n")]
    header = _find_header(file, lines, required)
    columns = _find_columns(file, header, [*required, *optional])
    records = list(_records(file, lines, header))
    _refuse_spilt_cells(file, header, records)
    return [
        Row(file, line, {name: cells[index] for name, index in columns.items()})
        for line, cells in records
    ]


def _find_header(file: Path, lines: Sequence[str], required: Sequence[str]) -> _Header:
    wanted = {name.casefold() for name in required}
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error as error:
                raise _error(file, number, f"this is not a table's row ({error}).") from None
            if wanted <= set(names := _as_names(cells)):
                return _Header(number, delimiter, names)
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


def _records(file: Path, lines: Sequence[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's first line and its cells, padded to the header's width."""
    reader = csv.reader(
        lines[header.line :], delimiter=header.delimiter, skipinitialspace=True, strict=True
    )
    line = header.line + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            # Tables joined end to end repeat their header.
            if any(cells) and _as_names(cells) != header.names:
                yield line, cells + [""] * (len(header.names) - len(cells))
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise _error(
            file,
            line,
            f"a quoted cell does not end properly ({error}). Put the whole cell in quotes, and "
            'write a quote inside it as "".',
        ) from None


def _refuse_spilt_cells(
    file: Path, header: _Header, records: Sequence[tuple[int, list[str]]]
) -> None:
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
