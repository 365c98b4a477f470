"""What can be exported: a study, the compare page's judgements, or the preview page's answers."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from qacap.database.sqlite_file import SqliteFile
from qacap.evaluation.reproduction import versions
from qacap.study.exports.checking import MATERIALS, export_command, judge_file, materials
from qacap.study.exports.for_paper import Selection, paper_file
from qacap.study.exports.formats import Columns, DataSet, Export, File, table_for_qacap
from qacap.study.exports.judgements import image_path, judgement_columns, judgement_rows
from qacap.study.exports.verdicts import correction_table, verdict_rule, verdict_table
from qacap.study.reporting.study_report import build_report
from qacap.study.snapshot import Judge, Records, read_picture, read_records

_NOT_BLINDED = (
    "These judgements are not blinded. Visitors chose the photo and the noise, and saw each "
    "model's name and confidence, so they are no fair test of the models. A photo is here only if "
    "the visitor agreed to its being kept, and is as it was before any noise."
)
# Named as in a study's export.
_COMPARE_COLUMNS: Columns = {
    "blinded": "bool",
    **dict.fromkeys(("rater", "photo_hash", "image", "view_hash", "condition", "noise"), "string"),
    "severity": "float64",
    "seed": "int64",
    **dict.fromkeys(("context", "question"), "string"),
    **dict.fromkeys(("system_a", "fingerprint_a", "caption_a"), "string"),
    "confidence_a": "float64",
    **dict.fromkeys(("system_b", "fingerprint_b", "caption_b"), "string"),
    "confidence_b": "float64",
    "q_preference": "string",
    **dict.fromkeys(("a_harm", "b_harm"), "float64"),
    **dict.fromkeys(("q_corrected_caption", "q_note", "saved_at"), "string"),
}
_COMPARE_QUERY = """select
    rater, photo_hash, iif(photo_kept, 'images/' || photo_hash || '.png', null) as image, view_hash,
    ifnull(noise_requested, 'none') as condition, noise, severity, seed, context, question,
    model_a as system_a, model_a_hash as fingerprint_a, caption_a, confidence_a,
    model_b as system_b, model_b_hash as fingerprint_b, caption_b, confidence_b,
    preference as q_preference, 1.0 * harmful_a as a_harm, 1.0 * harmful_b as b_harm,
    corrected_caption as q_corrected_caption, note as q_note, saved_at
from judgements order by saved_at"""
_PREVIEW_COLUMNS: Columns = {
    **dict.fromkeys(("showing", "photo_hash", "model", "model_hash"), "string"),
    **dict.fromkeys(("question", "caption"), "string"),
    "confidence": "float64",
    **dict.fromkeys(("verdict", "message", "helped", "note", "saved_at"), "string"),
}


def study_export(
    database: SqliteFile, name: str, with_excluded: bool = False, chosen: Selection | None = None
) -> Export:
    """One snapshot of a study. Excluded raters have rows only if they are asked for."""
    records = read_records(database, name)
    export = records_export(records, with_excluded, chosen)
    return replace(export, data_set=lambda: _study_data_set(database, records))


def records_export(
    records: Records, with_excluded: bool = False, chosen: Selection | None = None
) -> Export:
    """The rows, the LaTeX and the figure alone, which is all that a rehearsal has."""
    return Export(
        judgement_columns(records),
        list(judgement_rows(records, with_excluded)),
        for_paper=lambda suffix: paper_file(build_report(records), chosen or Selection(), suffix),
        refusal="Nothing may be trained on simulated answers, so they make no folder or zip. "
        "Write a single file, such as a .csv, .tex or .pdf.",
    )


def compare_page_export(database: SqliteFile) -> Export:
    """The judgements of the compare and alt text pages, whose raters saw the models' names."""
    with database.reading() as db:
        rows = [{"blinded": False} | row for row in db.query(_COMPARE_QUERY)]
    return Export(
        _COMPARE_COLUMNS,
        rows,
        data_set=lambda: DataSet(
            "Judgements from qacap's compare page",
            _NOT_BLINDED,
            _kept_photos(database, [row for row in rows if row["image"]]),
            {"captions.csv": "Corrected captions of kept photos, for `qacap train`."},
            {"blinded": False},
        ),
        refusal="The compare page's judgements are not blinded, so there is no table of them to "
        "publish. Export them as .csv, .jsonl or a folder, or run a study.",
    )


def preview_page_export(database: SqliteFile) -> Export:
    """The preview page's answers."""
    with database.reading() as db:
        rows = list(db.table("previews").rows_where(order_by="saved_at"))
    refusal = "The preview page keeps no photos and no study. Export it as .csv or .jsonl."
    return Export(_PREVIEW_COLUMNS, rows, refusal=refusal)


PAGE_EXPORTS: dict[str, Callable[[SqliteFile], Export]] = {
    "compare-page": compare_page_export,
    "preview-page": preview_page_export,
}


def _study_data_set(database: SqliteFile, records: Records) -> DataSet:
    report = build_report(records)

    def files() -> Iterator[File]:
        yield "report.json", report.as_json().encode()
        yield MATERIALS, materials(records)
        yield "tables.tex", paper_file(report, Selection(), ".tex")
        yield "methods.txt", f"{report.methods}\n".encode()
        for number, judge in enumerate(records.judges, 1):
            yield judge_file(number), _judge_export(records, judge).as_jsonl()
        # Written even when empty, or `qacap train` could take another table for the captions.
        yield "captions.csv", correction_table(records)
        yield "verdicts.csv", verdict_table(records)
        for view in records.views:
            yield image_path(view), read_picture(database, view)

    about = {
        "report.json": "The report, as `qacap study report --json` prints it.",
        MATERIALS: "The captions and items, from which `qacap reproduce FOLDER` checks the report.",
        "tables.tex": "The main results.",
        "methods.txt": "The paragraph above.",
        "captions.csv": "Corrected captions, for `qacap train --data FOLDER`.",
        "verdicts.csv": "For `qacap calibrate MODEL --data FOLDER`. Only raters who saw the "
        f"photo and failed no attention check count. {verdict_rule(records.study.protocol)}",
    }
    if records.judges:
        about["model-labelled-N.jsonl"] = "The answers of each model that was a judge."
    title = f"{report.study}: {report.title}"
    return DataSet(title, report.methods, files(), about, _facts(records))


def _judge_export(records: Records, judge: Judge) -> Export:
    marks = {"rater": judge.name, "rater_group": "model-labelled", "seconds": None}
    rows = judgement_rows(replace(records.by_judge(judge), skips=[]), with_excluded=False)
    return Export(judgement_columns(records), [row | marks for row in rows])


def _facts(records: Records) -> dict[str, Any]:
    """Not the salt, which would undo raters' hashes, nor the code that claims their pay."""
    study = records.study
    return {
        "study": study.name,
        "command": export_command(study.name),
        "blinded": True,
        "fingerprint": study.fingerprint,
        "created_at": study.created_at,
        "created_by": f"qacap {study.qacap_version}",
        "versions": versions(),
        "systems": [asdict(system) for system in records.systems],
        "settings": study.settings.model_dump(exclude={"completion_code", "no_consent_code"}),
        "state": study.state,
        "changes": [change._asdict() for change in records.changes],
        "protocol": study.protocol.model_dump(),
        "verdict_rule": verdict_rule(study.protocol),
    }


def _kept_photos(database: SqliteFile, kept: list[dict[str, Any]]) -> Iterator[File]:
    corrections = dict.fromkeys(
        (row["image"], text)
        for row in kept
        # A corrected answer is no caption.
        if (text := row["q_corrected_caption"].strip()) and not row["question"]
    )
    yield "captions.csv", table_for_qacap(("image", "caption"), corrections)
    for path, photo in {row["image"]: row["photo_hash"] for row in kept}.items():
        with database.reading() as db:
            # None if the visitor has withdrawn the photo since the rows were read.
            found = db.execute("select png from photos where hash = ?", [photo]).fetchone()
        if found:
            yield path, found[0]
