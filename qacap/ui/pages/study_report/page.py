"""The operator's report page, and the tables, figures and exports that they download.

The statistics are imported where they are used, so that they do not slow the app's start.
"""

import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from qacap import plots
from qacap.data.saved_table import MAX_TABLE_BYTES
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import SettingError
from qacap.evaluation import for_paper
from qacap.evaluation.report import choices_in
from qacap.evaluation.results import Results
from qacap.study.snapshot import read_materials, read_records
from qacap.tables import file_stem
from qacap.ui.pages.operator.forms import attachment, collected_warnings, read_settings, uploaded
from qacap.ui.pages.operator.second_process import read_aside
from qacap.ui.pages.operator.sign_in import HOME
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, whole_number

if TYPE_CHECKING:
    from qacap.study.simulation import Rehearsal

_DOWNLOADS = {".csv": "CSV", ".jsonl": "JSON Lines", ".zip": "Data set with photos (zip)"}
_PLOT = TypeAdapter(plots.Plot)


def routes(services: Services) -> list[Route]:
    database, operator, results = services.database, services.operator, services.results
    study = f"{HOME}/studies/{{name}}"
    return [
        operator.route(study, lambda call: read_aside(database, _report, call.path["name"])),
        operator.route(study, partial(_with_scores, database), "POST", MAX_TABLE_BYTES),
        operator.route(f"{study}/simulated", partial(_simulated, database), "POST"),
        *(
            operator.route(f"{place}/export{suffix}", partial(_export, database, suffix))
            for place in (study, f"{HOME}/compare-page", f"{HOME}/preview-page")
            for suffix in (*_DOWNLOADS, ".tex", *plots.SUFFIXES)
        ),
        *(
            operator.route(f"{HOME}/plot{suffix}", partial(_plot, database, suffix), "POST")
            for suffix in plots.SUFFIXES
        ),
        operator.route(
            f"{HOME}/tables",
            lambda _: page("study_report/tables", results=results, choices_in=choices_in),
        ),
        *(
            operator.route(f"{HOME}/tables/{{at}}/export{suffix}", partial(_table, results, suffix))
            for suffix in for_paper.SUFFIXES
        ),
    ]


def _with_scores(database: SqliteFile, call: Call) -> Response:
    with uploaded(call, "scores", "Choose a table of scores.") as file:
        return read_aside(database, _report, call.path["name"], file)


def _simulated(database: SqliteFile, call: Call) -> Response:
    from qacap.study.simulation import Rehearsal

    rehearsal = read_settings(Rehearsal, call, "Not simulated")
    return read_aside(database, _report, call.path["name"], None, rehearsal)


def _report(
    database: SqliteFile,
    name: str,
    scores: Path | None = None,
    rehearsal: "Rehearsal | None" = None,
) -> Response:
    from qacap.study.exports.for_paper import choices_in_report
    from qacap.study.reporting.sections import heading, sections, summary
    from qacap.study.reporting.study_report import build_report
    from qacap.study.simulation import rehearse

    if rehearsal:
        records = rehearse(read_materials(database, name), rehearsal)
    else:
        records = read_records(database, name)
    with collected_warnings(warnings := list[str]()):
        report = build_report(records, scores)
    return page(
        "study_report/report",
        report=report,
        heading=heading(report),
        summary=summary(report),
        warnings=warnings,
        sections=sections(report),
        downloads=_DOWNLOADS,
        choices=choices_in_report(report),
        as_svg=lambda plot: "<svg" + plots.draw([plot], ".svg").decode().partition("<svg")[2],
        as_json=lambda plot: _PLOT.dump_json(plot).decode(),
    )


def _plot(database: SqliteFile, suffix: str, call: Call) -> Response:
    """The page sends the plot back, since neither a rehearsal nor a table of scores is stored."""
    try:
        plot = _PLOT.validate_json(call.form.get("plot", ""))
    except ValidationError:
        plot = None
    if not (plot and plot.rows):
        raise SettingError("The chart cannot be read. Open the report again.")
    drawn = read_aside(database, lambda _: plots.draw([plot], suffix))
    return attachment(f"qacap-{file_stem(call.form.get('title', ''))}{suffix}", drawn)


def _export(database: SqliteFile, suffix: str, call: Call) -> Response:
    name = call.path.get("name") or call.request.url.path.split("/")[2]
    # If the download breaks off, the folder goes when this object does.
    scratch = tempfile.TemporaryDirectory()
    file = Path(scratch.name) / f"{name}{suffix}"
    chosen = _ticked(call, "systems", "questions", "groups")
    read_aside(database, _write, file, bool(call.path), "with-excluded" in call.query, chosen)
    return FileResponse(file, filename=file.name, background=BackgroundTask(scratch.cleanup))


def _write(
    database: SqliteFile,
    file: Path,
    is_study: bool,
    with_excluded: bool,
    chosen: Mapping[str, Sequence[str]],
) -> None:
    from qacap.study.exports.for_paper import Selection
    from qacap.study.exports.sources import PAGE_EXPORTS, study_export

    if is_study:
        study_export(database, file.stem, with_excluded, Selection(**chosen)).write(file)
    else:
        PAGE_EXPORTS[file.stem](database).write(file)


def _table(results: Sequence[Results], suffix: str, call: Call) -> Response:
    if not 1 <= (at := whole_number(call.path["at"])) <= len(results):
        return Response(status_code=404)
    chosen = _ticked(call, "systems", "scores", "groups")
    content = for_paper.paper_file(results[at - 1], suffix, None, **chosen)
    return attachment(f"{file_stem(results[at - 1].data)}{suffix}", content)


def _ticked(call: Call, *names: str) -> dict[str, list[str]]:
    return {name: call.request.query_params.getlist(name) for name in names}
