"""Tables with named columns, as people, spreadsheets and rating tools save them."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from qacap.data.table.delimited import read_delimited
from qacap.data.table.json_rows import read_json_rows
from qacap.data.table.rows import MAX_TABLE_BYTES, Column, Row, SavedTable
from qacap.data.table.workbook import read_workbook
from qacap.errors import QacapError
from qacap.files import Warn, read_saved_text, warn_once

__all__ = ["Row", "SavedTable", "open_table", "read_table", "read_table_text"]

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(?:\[\s*\{|\{\s*")')
_FENCE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[\w -]*$", re.MULTILINE)


def open_table(
    file: Path,
    required: Sequence[Column],
    warn: Warn | None = None,
    from_json: Callable[[Path, str, Sequence[Column]], SavedTable] = read_json_rows,
    json_limit: int = MAX_TABLE_BYTES,
) -> SavedTable:
    """Read the table in a file whose header names every `required` column."""
    suffix = file.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(file, required)
    if suffix in (".xls", ".ods", ".numbers", ".parquet"):
        raise QacapError(f"{file} is in a format that qacap cannot read. Save it as xlsx or CSV.")
    limit = json_limit if suffix in _JSON_SUFFIXES else MAX_TABLE_BYTES
    text = read_table_text(file, limit, warn)
    is_json = suffix in _JSON_SUFFIXES or _JSON_START.match(text)
    return (from_json if is_json else read_delimited)(file, text, required)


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
