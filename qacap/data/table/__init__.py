"""Tables with named columns, as people, spreadsheets and rating tools save them."""

from collections.abc import Sequence
from pathlib import Path

from qacap.data.table.delimited import read_delimited
from qacap.data.table.json_rows import read_json_rows
from qacap.data.table.rows import Row, SavedTable
from qacap.data.table.workbook import read_workbook
from qacap.errors import QacapError

__all__ = ["Row", "SavedTable", "open_table", "read_table"]


def open_table(file: Path, required: Sequence[str]) -> SavedTable:
    """Read the table in a file whose header names every `required` column."""
    match file.suffix.lower():
        case ".xlsx" | ".xlsm":
            return read_workbook(file, required)
        case ".jsonl" | ".ndjson" | ".json":
            return read_json_rows(file, required)
        case ".xls" | ".ods" | ".numbers":
            raise QacapError(f"{file} is in a format that qacap cannot read. Save it as xlsx.")
        case _:
            return read_delimited(file, required)


def read_table(file: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """Read a table's rows, with the `required` columns and any of the `optional` ones."""
    return open_table(file, required).rows([*required, *optional])
