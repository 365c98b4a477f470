"""An Excel workbook's cells, as text."""

import warnings
import zipfile
import zlib
from pathlib import Path

from qacap.data.reading import unreadable
from qacap.errors import QacapError

# A small file can unpack to gigabytes.
MAX_UNPACKED_BYTES = 200_000_000


def read_sheets(file: Path) -> dict[str, list[list[str]]]:
    """Each visible sheet's rows from row 1. A formula gives the value that was last saved."""
    import openpyxl

    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(part.file_size for part in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise QacapError(
                f"{file} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV."
            )
        # openpyxl warns of each feature that it would lose on saving.
        with file.open("rb") as content, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    # Some programs declare a wrong size, which would cut the table short.
                    sheet.reset_dimensions()
                    sheets[sheet.title] = [list(map(cell_text, row)) for row in sheet.values]
            return sheets
    except OSError as error:
        if error.filename:
            raise unreadable(error) from None
        raise _not_a_workbook(file) from None
    # The zip and XML parsers report bad data with any of these.
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError):
        raise _not_a_workbook(file) from None


def cell_text(value: object) -> str:
    """As the cell would stand in a CSV file: 7.0 is 7."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _not_a_workbook(file: Path) -> QacapError:
    return QacapError(
        f"{file} is damaged, has a password, or is not an Excel workbook. Save it again as xlsx "
        "or CSV."
    )
