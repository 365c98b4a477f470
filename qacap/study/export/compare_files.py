"""The compare page's judgements, whose raters saw the models' names."""

from collections.abc import Iterator
from typing import Any

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import SettingError
from qacap.study.export.dataset import File, dataset_files
from qacap.study.export.table import VERSION, Columns, ExportTable, table_for_qacap

_DESCRIPTION = (
    "These judgements are not blinded. Visitors chose the photo and the noise, and saw each "
    "model's name and confidence, so they are no fair test of the models. A photo is here only if "
    "the visitor agreed to its being kept, and is as it was before any noise."
)
# Named as in a study's export.
_COLUMNS: Columns = {
    "format_version": "int64",
    "blinded": "bool",
    **dict.fromkeys(("rater", "photo_hash", "image", "view_hash", "condition", "noise"), "string"),
    "severity": "float64",
    "seed": "int64",
    "context": "string",
    **dict.fromkeys(("system_a", "fingerprint_a", "caption_a"), "string"),
    "confidence_a": "float64",
    **dict.fromkeys(("system_b", "fingerprint_b", "caption_b"), "string"),
    "confidence_b": "float64",
    "q_preference": "string",
    **dict.fromkeys(("a_harm", "b_harm"), "float64"),
    **dict.fromkeys(("q_corrected_caption", "q_note", "saved_at"), "string"),
}
_QUERY = """select
    rater, photo_hash, iif(photo_kept, 'images/' || photo_hash || '.png', null) as image, view_hash,
    ifnull(noise_requested, 'none') as condition, noise, severity, seed, context,
    model_a as system_a, model_a_hash as fingerprint_a, caption_a, confidence_a,
    model_b as system_b, model_b_hash as fingerprint_b, caption_b, confidence_b,
    preference as q_preference, 1.0 * harmful_a as a_harm, 1.0 * harmful_b as b_harm,
    corrected_caption as q_corrected_caption, note as q_note, saved_at
from judgements order by saved_at"""


class CompareFiles:
    def __init__(self, database: SqliteFile) -> None:
        self._database = database
        with database.reading() as db:
            marks: dict[str, Any] = {"format_version": VERSION, "blinded": False}
            self._rows = [marks | row for row in db.query(_QUERY)]

    def table(self) -> ExportTable:
        return ExportTable(_COLUMNS, self._rows)

    def latex(self) -> str:
        raise SettingError(
            "The compare page's judgements are not blinded, so there is no table of them to "
            "publish. Export them as .csv, .jsonl or a folder, or run a study."
        )

    def folder(self) -> Iterator[File]:
        about = {"captions.csv": "Corrected captions of kept photos, for `qacap train`."}
        title = "Judgements from qacap's compare page"
        return dataset_files(
            self.table(), title, _DESCRIPTION, self._others(), about, {"blinded": False}
        )

    def _others(self) -> Iterator[File]:
        kept = [row for row in self._rows if row["image"]]
        corrections = dict.fromkeys(
            (row["image"], text) for row in kept if (text := row["q_corrected_caption"].strip())
        )
        yield "captions.csv", table_for_qacap(("image", "caption"), corrections)
        for path, photo in {row["image"]: row["photo_hash"] for row in kept}.items():
            with self._database.reading() as db:
                # None if the visitor has withdrawn the photo since the rows were read.
                found = db.execute("select png from photos where hash = ?", [photo]).fetchone()
            if found:
                yield path, found[0]
