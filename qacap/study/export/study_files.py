"""Everything that a study exports."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from qacap.database.sqlite_file import SqliteFile
from qacap.study.export.dataset import File, dataset_files
from qacap.study.export.judgements import image_path, judgement_table
from qacap.study.export.latex import latex_tables
from qacap.study.export.table import ExportTable
from qacap.study.export.verdicts import correction_table, verdict_rule, verdict_table
from qacap.study.report.building import Report, build_report
from qacap.study.snapshot import Records, read_picture, read_records


class StudyFiles:
    """One snapshot of a study, in each of the formats that it can be exported in."""

    def __init__(self, database: SqliteFile, name: str) -> None:
        self._database = database
        self._records = read_records(database, name)

    def table(self) -> ExportTable:
        return judgement_table(self._records)

    def latex(self) -> str:
        return latex_tables(build_report(self._records))

    def folder(self) -> Iterator[File]:
        report = build_report(self._records)
        about = {
            "report.json": "The report, as `qacap study report --json` prints it.",
            "tables.tex": "The main results.",
            "methods.txt": "The paragraph above.",
            "captions.csv": "Corrected captions, for `qacap train --data FOLDER`.",
            "verdicts.csv": "For `qacap calibrate MODEL --data FOLDER`. Only raters who saw the "
            "photo and failed no attention check count. "
            f"{verdict_rule(self._records.study.protocol)}",
        }
        title = f"{report.study}: {report.title}"
        return dataset_files(
            self.table(), title, report.methods, self._others(report), about, _facts(self._records)
        )

    def _others(self, report: Report) -> Iterator[File]:
        yield "report.json", report.as_json().encode()
        yield "tables.tex", latex_tables(report).encode()
        yield "methods.txt", f"{report.methods}\n".encode()
        # Written even when empty, or `qacap train` could take another table for the captions.
        yield "captions.csv", correction_table(self._records)
        yield "verdicts.csv", verdict_table(self._records)
        for view in self._records.views:
            yield image_path(view), read_picture(self._database, view)


def _facts(records: Records) -> dict[str, Any]:
    """Not the salt, which would undo raters' hashes, nor the code that claims their pay."""
    study = records.study
    return {
        "study": study.name,
        "blinded": True,
        "fingerprint": study.fingerprint,
        "created_at": study.created_at,
        "created_by": f"qacap {study.qacap_version}",
        "systems": [asdict(system) for system in records.systems],
        "settings": study.settings.model_dump(exclude={"completion_code", "no_consent_code"}),
        "state": study.state,
        "changes": [change._asdict() for change in records.changes],
        "protocol": study.protocol.model_dump(),
        "verdict_rule": verdict_rule(study.protocol),
    }
