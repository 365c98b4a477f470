"""A table's rows, whatever kind of file they came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.data.table.cells import tidy
from qacap.data.table.header import column_key, missing_columns, places_of
from qacap.errors import QacapError

MAX_TABLE_BYTES = 100_000_000
MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000
# Qualtrics repeats these names, with spaces, in the row of question texts under its header.
_QUALTRICS_COLUMNS = frozenset({"responseid", "startdate", "enddate", "recordeddate"})
_QUALTRICS_IMPORT_ID = ('{"ImportId"', "{'ImportId'")

# The number of a row's first line, and its cells.
Record = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table: the trimmed text, perhaps empty, of each column that was asked for."""

    file: Path
    line: int
    cells: dict[str, str]
    # A JSON list may stand on one line, so its rows are counted as entries.
    unit: str = "line"

    @property
    def place(self) -> str:
        return f"{self.unit} {self.line}"

    def error(self, cause: str) -> QacapError:
        return QacapError(f"{self.file}, {self.place}: {cause}")


@dataclass(frozen=True)
class SavedTable:
    """A file's header and all that stands under it."""

    file: Path
    header: Record
    records: list[Record]
    unit: str = "line"

    @property
    def names(self) -> list[str]:
        """The columns that have a name."""
        return [name for name in map(str.strip, self.header[1]) if name]

    def rows(self, columns: Sequence[str]) -> list[Row]:
        """The rows that hold data, with the cells of those `columns` that the table has."""
        places = self._places(columns)
        return [
            Row(self.file, line, _cells_at(places, cells), self.unit)
            for line, cells in self._without_headers(places)
        ]

    def _places(self, columns: Sequence[str]) -> dict[str, int]:
        line, names = self.header
        found = {column: places_of(names, column) for column in columns}
        for column, places in found.items():
            if len(places) > 1:
                raise self._error(line, f"more than one column is named {column}. Keep one.")
        return {column: places[0] for column, places in found.items() if places}

    def _without_headers(self, places: dict[str, int]) -> Iterator[Record]:
        """Leave out empty rows, Qualtrics' further headers, and those of tables joined on."""
        filled = [record for record in self.records if any(record[1])]
        names = self.header[1]
        # This quick test spares nearly every row the slow one.
        first_name = names[min(places.values())].strip().casefold()
        header_at = -1
        for at, (line, cells) in enumerate(filled):
            if _is_import_ids(cells):
                continue
            if at == header_at + 1 and _is_question_texts(names, filled[at : at + 2]):
                continue
            if first_name in map(str.casefold, cells) and not missing_columns(cells, list(places)):
                if any(place not in places_of(cells, column) for column, place in places.items()):
                    raise self._error(
                        line, "a second header has its columns in another order. Use one order."
                    )
                header_at = at
                continue
            yield line, cells

    def _error(self, line: int, cause: str) -> QacapError:
        return Row(self.file, line, {}, self.unit).error(cause)


def check_size(file: Path, rows: int, cells: int) -> None:
    if rows > MAX_ROWS:
        raise QacapError(f"{file} is over the limit of {MAX_ROWS:,} rows.")
    if cells > MAX_CELLS:
        raise QacapError(f"{file} is over the limit of {MAX_CELLS:,} cells.")


def _cells_at(places: dict[str, int], cells: list[str]) -> dict[str, str]:
    return {column: tidy(cells[at]) if at < len(cells) else "" for column, at in places.items()}


def _is_import_ids(cells: list[str]) -> bool:
    return next(filter(None, cells), "").startswith(_QUALTRICS_IMPORT_ID)


def _is_question_texts(names: list[str], two_rows: list[Record]) -> bool:
    """Whether the first of two rows is Qualtrics'. Its xlsx export has no import ids after it."""
    return _is_import_ids(two_rows[-1][1]) or any(
        column_key(name) == column_key(cell) in _QUALTRICS_COLUMNS
        for name, cell in zip(names, two_rows[0][1], strict=False)
    )
