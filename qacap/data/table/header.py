"""Finding a table's header and its columns."""

import re
from collections.abc import Sequence
from pathlib import Path

from qacap.data.table.cells import name_key
from qacap.errors import QacapError

# A title, notes or a survey tool's preamble may stand above the header.
MOST_LINES_ABOVE = 1000
_NAMES_SHOWN = 12


def column_key(name: str) -> str:
    """Return what all spellings of a column's name share, as for Reference 1 and reference_1."""
    return re.sub(r"[ _-]", "", name_key(name))


def missing_columns(names: Sequence[str], required: Sequence[str]) -> list[str]:
    keys = set(map(column_key, set(names)))
    return [name for name in required if column_key(name) not in keys]


def places_of(names: Sequence[str], wanted: str) -> list[int]:
    """Where a column is. If both `rater id` and `rater_id` are there, each means itself."""
    for key in (name_key, column_key):
        if places := [at for at, name in enumerate(names) if name and key(name) == key(wanted)]:
            return places
    return []


class MissingColumnsError(QacapError):
    """A file in which no row names all the columns that are needed."""

    def __init__(self, file: Path, rows: Sequence[Sequence[str]], required: Sequence[str]) -> None:
        """`rows` are those that could have been the header."""
        filled = [names for row in rows if (names := [" ".join(n.split()) for n in row if n])]
        self.missing: list[str] = []
        if not filled:
            super().__init__(f"{file} is empty.")
            return
        nearest = min(filled, key=lambda row: (len(missing_columns(row, required)), len(row) < 2))
        self.missing = missing_columns(nearest, required)
        more = ", ..." if len(nearest) > _NAMES_SHOWN else ""
        super().__init__(
            f"{file} has no column named {' or '.join(self.missing)}. "
            f"Its header seems to be: {', '.join(n[:40] for n in nearest[:_NAMES_SHOWN])}{more}."
        )
