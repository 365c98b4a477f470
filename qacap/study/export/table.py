"""Rows with typed columns, as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from qacap.table_files import FORMULA

VERSION = 1
"""Of every exported table."""

Cell = str | float | bool | None
Columns = dict[str, Literal["string", "int64", "float64", "bool"]]
"""Each column's type, as Hugging Face `datasets` names it."""


@dataclass(frozen=True)
class ExportTable:
    columns: Columns
    rows: list[dict[str, Cell]]

    def as_csv(self) -> bytes:
        """For spreadsheets, which need the byte order mark to read UTF-8."""
        cells = ([row.get(name) for name in self.columns] for row in self.rows)
        return _csv(list(self.columns), cells, guard="'").encode("utf-8-sig")

    def as_jsonl(self) -> bytes:
        """Every text exactly as it was stored."""
        blank = dict.fromkeys(self.columns)
        return "".join(f"{json.dumps(blank | row)}\n" for row in self.rows).encode()


def table_for_qacap(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """A space also keeps a formula from running, and qacap drops it when it reads the cell."""
    return _csv(header, rows, guard=" ").encode()


def _csv(header: Sequence[str], rows: Iterable[Sequence[Cell]], guard: str) -> str:
    """`guard` goes before text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerow(header)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [guard + cell if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()
