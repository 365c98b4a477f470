"""The results page's tables as files."""

from collections.abc import Sequence

from starlette.responses import Response

from qacap.tables import Table


def table_download(tables: Sequence[Table], name: str) -> Response:
    """The table with this file name, which ends in .csv or .tex."""
    stem, _, suffix = name.rpartition(".")
    table = next((each for each in tables if each.file_stem == stem), None)
    if table is None or suffix not in ("csv", "tex"):
        return Response(status_code=404)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    if suffix == "csv":
        return Response(table.as_csv(), headers=headers, media_type="text/csv")
    return Response(table.as_latex(), headers=headers, media_type="text/x-tex")
