"""The preview page's answers."""

from collections.abc import Iterator
from typing import Any

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import SettingError
from qacap.study.export.dataset import File
from qacap.study.export.table import VERSION, Columns, ExportTable

_COLUMNS: Columns = {
    "format_version": "int64",
    **dict.fromkeys(("showing", "photo_hash", "model", "model_hash", "caption"), "string"),
    "confidence": "float64",
    **dict.fromkeys(("verdict", "message", "helped", "note", "saved_at"), "string"),
}
_ONLY_ROWS = "The preview page keeps no photos and no study. Export it as .csv or .jsonl."


class PreviewFiles:
    def __init__(self, database: SqliteFile) -> None:
        marks: dict[str, Any] = {"format_version": VERSION}
        with database.reading() as db:
            self._rows = [
                marks | row for row in db.table("previews").rows_where(order_by="saved_at")
            ]

    def table(self) -> ExportTable:
        return ExportTable(_COLUMNS, self._rows)

    def latex(self) -> str:
        raise SettingError(_ONLY_ROWS)

    def folder(self) -> Iterator[File]:
        raise SettingError(_ONLY_ROWS)
