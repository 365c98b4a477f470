"""The operator's report page, and its downloads."""

import tempfile
from functools import partial
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from qacap.data.table.rows import MAX_TABLE_BYTES
from qacap.database.sqlite_file import SqliteFile
from qacap.study.snapshot import Records, read_materials, read_records
from qacap.ui.pages.operator.forms import collected_warnings, read_settings, uploaded
from qacap.ui.pages.operator.sign_in import HOME
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page

_DOWNLOADS = {
    "csv": "CSV",
    "jsonl": "JSON Lines",
    "tex": "LaTeX table",
    "zip": "Data set with photos (zip)",
}


def routes(services: Services) -> list[Route]:
    database, operator = services.database, services.operator
    places = f"{HOME}/studies/{{name}}", f"{HOME}/compare-page", f"{HOME}/preview-page"
    downloads = [(f"{at}/export.{suffix}", suffix) for at in places for suffix in _DOWNLOADS]
    return [
        operator.route(places[0], partial(_report, database)),
        operator.route(places[0], partial(_with_scores, database), "POST", MAX_TABLE_BYTES),
        operator.route(f"{places[0]}/simulated", partial(_simulated, database), "POST"),
        *(operator.route(path, partial(_download, database, suffix)) for path, suffix in downloads),
    ]


def _report(database: SqliteFile, call: Call) -> Response:
    return _report_page(read_records(database, call.path["name"]))


def _with_scores(database: SqliteFile, call: Call) -> Response:
    records = read_records(database, call.path["name"])
    with uploaded(call, "scores", "Choose a table of scores.") as file:
        return _report_page(records, file)


def _simulated(database: SqliteFile, call: Call) -> Response:
    from qacap.study.simulation import Rehearsal, rehearse

    real = read_materials(database, call.path["name"])
    return _report_page(rehearse(real, read_settings(Rehearsal, call, "Not simulated")))


def _report_page(records: Records, scores: Path | None = None) -> Response:
    # Here, so that the statistics do not slow the app's start.
    from qacap.study.reporting.sections import heading, sections, summary
    from qacap.study.reporting.study_report import build_report
    from qacap.ui.pages.study_report.charts import chart_json

    with collected_warnings(warnings := list[str]()):
        report = build_report(records, scores)
    return page(
        "study_report/report",
        report=report,
        heading=heading(report),
        summary=summary(report),
        warnings=warnings,
        sections=sections(report),
        chart_json=chart_json,
        downloads=_DOWNLOADS,
    )


def _download(database: SqliteFile, suffix: str, call: Call) -> Response:
    from qacap.study.exports.sources import PAGE_EXPORTS, study_export

    name = call.path.get("name") or call.request.url.path.split("/")[2]
    with_excluded = "with-excluded" in call.query
    export = (
        study_export(database, name, with_excluded) if call.path else PAGE_EXPORTS[name](database)
    )
    # If the download breaks off, the folder goes when this object does.
    scratch = tempfile.TemporaryDirectory()
    file = Path(scratch.name) / f"{name}.{suffix}"
    export.write(file)
    return FileResponse(file, filename=file.name, background=BackgroundTask(scratch.cleanup))
