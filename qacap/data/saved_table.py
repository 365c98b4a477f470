"""A table's header and rows, whatever kind of file they came from."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from qacap.data.cells import name_key, tidy
from qacap.errors import QacapError

# A title, notes or a survey tool's preamble may stand above the header.
MOST_LINES_ABOVE = 1000
_NAMES_SHOWN = 12
MAX_TABLE_BYTES = 100_000_000
MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000
# Qualtrics repeats these names, with spaces, in the row of question texts under its header.
_QUALTRICS_COLUMNS = frozenset({"responseid", "startdate", "enddate", "recordeddate"})
_QUALTRICS_IMPORT_ID = ('{"ImportId"', "{'ImportId'")

# A column's name, or several names of which any will do.
Column = str | tuple[str, ...]
# The number of a row's first line, and its cells.
Record = tuple[int, list[str]]


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Return what all spellings of a column's name share, as for Reference 1 and reference_1."""
    return re.sub(r"[ _-]", "", name_key(name))


def missing_columns(names: Sequence[str], required: Sequence[Column]) -> list[str]:
    keys = set(map(column_key, set(names)))
    choices = ((each,) if isinstance(each, str) else each for each in required)
    return [choice[0] for choice in choices if keys.isdisjoint(map(column_key, choice))]


def places_of(names: Sequence[str], wanted: str) -> list[int]:
    """Where a column is. If both `rater id` and `rater_id` are there, each means itself."""
    for key in (name_key, column_key):
        if places := [at for at, name in enumerate(names) if name and key(name) == key(wanted)]:
            return places
    return []


class MissingColumnsError(QacapError):
    """A file in which no row names all the columns that are needed."""

    def __init__(
        self, file: Path, rows: Sequence[Sequence[str]], required: Sequence[Column]
    ) -> None:
        """`rows` are those that could have been the header."""
        filled = [names for row in rows if (names := [_printable(n[:40]) for n in row if n])]
        self.missing: list[str] = []
        if not filled:
            super().__init__(f"{file} is empty.")
            return
        nearest = min(filled, key=lambda row: (len(missing_columns(row, required)), len(row) < 2))
        self.missing = missing_columns(nearest, required)
        more = ", ..." if len(nearest) > _NAMES_SHOWN else ""
        super().__init__(
            f"{file} has no column named {' or '.join(self.missing)}. "
            f"Its header seems to be: {', '.join(nearest[:_NAMES_SHOWN])}{more}."
        )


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

    def named(self, choices: Sequence[str]) -> list[str]:
        """The columns that have one of these names, in the order of the choices."""
        return [
            name for each in choices for name in self.names if column_key(name) == column_key(each)
        ]

    def sample(self, column: str, rows: int) -> list[str]:
        """The filled cells of a column, in the first so many rows that have one."""
        at = places_of(self.header[1], column)[0]
        filled = (cells[at] for _, cells in self.records if at < len(cells) and cells[at])
        return list(map(tidy, islice(filled, rows)))

    def rows(self, columns: Sequence[str], as_saved: Collection[str] = ()) -> list[Row]:
        """The rows that hold data, with the cells of those `columns` that the table has.

        A list of one value is read as that value, except in the columns `as_saved`.
        """
        places = self._places(columns)
        return [
            Row(self.file, line, _cells_at(places, cells, as_saved), self.unit)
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


def _cells_at(
    places: dict[str, int], cells: list[str], as_saved: Collection[str]
) -> dict[str, str]:
    saved = {column: cells[at] if at < len(cells) else "" for column, at in places.items()}
    return {column: text if column in as_saved else tidy(text) for column, text in saved.items()}


def _printable(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def _is_import_ids(cells: list[str]) -> bool:
    return next(filter(None, cells), "").startswith(_QUALTRICS_IMPORT_ID)


def _is_question_texts(names: list[str], two_rows: list[Record]) -> bool:
    """Whether the first of two rows is Qualtrics'. Its xlsx export has no import ids after it."""
    return _is_import_ids(two_rows[-1][1]) or any(
        column_key(name) == column_key(cell) in _QUALTRICS_COLUMNS
        for name, cell in zip(names, two_rows[0][1], strict=False)
    )
