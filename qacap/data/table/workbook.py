"""Excel workbooks."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from qacap.data.table.cells import cell_text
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
from qacap.files import read_limited

# A small file can unpack to gigabytes.
MAX_UNPACKED_BYTES = 200_000_000
# The zip and XML parsers report bad data with any of these.
_BAD_DATA = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
)


def read_workbook(file: Path, required: Sequence[Column]) -> SavedTable:
    try:
        sheets = _read_sheets(file)
    except _BAD_DATA:
        raise QacapError(
            f"{file} is damaged, has a password, or is not an Excel workbook. Save it again as "
            "xlsx or CSV."
        ) from None
    tables = {}
    for title, records in sheets.items():
        for at, (_, cells) in enumerate(records[:MOST_LINES_ABOVE]):
            if not missing_columns(cells, required):
                tables[title] = SavedTable(file, records[at], records[at + 1 :])
                break
    if len(tables) > 1:
        raise QacapError(f"{file} has such a table on the sheets {' and '.join(tables)}. Keep one.")
    if not tables:
        tried = [cells for records in sheets.values() for _, cells in records[:MOST_LINES_ABOVE]]
        raise MissingColumnsError(file, tried, required)
    return tables.popitem()[1]


def _read_sheets(file: Path) -> dict[str, list[Record]]:
    """Each visible sheet's filled rows. A formula gives the value that was last saved."""
    import openpyxl

    content = io.BytesIO(read_limited(file, MAX_TABLE_BYTES))
    if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNPACKED_BYTES:
        raise QacapError(
            f"{file} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV."
        )
    sheets: dict[str, list[Record]] = {}
    cells = 0
    # openpyxl warns of each feature that it would lose on saving.
    with warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            # Some programs declare a wrong size, which would cut the table short.
            sheet.reset_dimensions()
            sheets[sheet.title] = []
            for line, values in enumerate(sheet.values, 1):
                check_size(file, line, cells := cells + len(values))
                if values.count(None) < len(values):
                    sheets[sheet.title].append((line, list(map(cell_text, values))))
    return sheets
