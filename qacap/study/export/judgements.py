"""A study's judgements, skips and automatic ties, one a row."""

from collections.abc import Iterator

from qacap.study.export.table import VERSION, Cell, Columns, ExportTable
from qacap.study.protocol import Question
from qacap.study.snapshot import Rater, Rating, Records, StudyItem, StudyView

AUTOMATIC = "(automatic)"

_COLUMNS: Columns = {
    "format_version": "int64",
    "study": "string",
    "blinded": "bool",
    "status": "string",
    "item": "int64",
    "rater": "string",
    "rater_group": "string",
    "flagged": "bool",
    "photo": "string",
    "photo_hash": "string",
    "image": "string",
    "view_hash": "string",
    "condition": "string",
    "noise": "string",
    "severity": "float64",
    "context": "string",
}
_OF_A_CAPTION: Columns = {
    "system": "string",
    "caption": "string",
    "shown": "string",
    "confidence": "float64",
}
_LAST_COLUMNS: Columns = {
    "skip_reason": "string",
    "seconds": "float64",
    "changes": "int64",
    "saved_at": "string",
}


def image_path(view: StudyView) -> str:
    """Where an exported folder holds the picture that raters saw."""
    return f"images/{view.id:06}.jpg"


def judgement_table(records: Records) -> ExportTable:
    protocol = records.study.protocol
    sides = "ab" if protocol.compares_pairs else "a"
    columns = _COLUMNS | {
        f"{name}_{side}": kind for side in sides for name, kind in _OF_A_CAPTION.items()
    }
    if protocol.compares_pairs:
        columns["first_shown"] = "string"
    # The prefixes keep a question called "noise" or "rater" apart from those columns.
    for question in protocol.questions:
        for prefix in sides if question.per_caption else "q":
            numeric = question.kind in ("scale", "yes_no")
            columns[f"{prefix}_{question.id}"] = "float64" if numeric else "string"
    return ExportTable(columns | _LAST_COLUMNS, list(_rows(records)))


def _rows(records: Records) -> Iterator[dict[str, Cell]]:
    study: dict[str, Cell] = {
        "format_version": VERSION,
        "study": records.study.name,
        "blinded": True,
    }
    items = {item.id: _item(item) | study for item in records.items}
    for rating in records.ratings:
        yield items[rating.item.id] | _rater(rating.rater) | _rating(rating)
    for skip in records.skips:
        reason = {"status": "skipped", "skip_reason": skip.reason, "saved_at": skip.saved_at}
        yield items[skip.item.id] | _rater(skip.rater) | reason
    ties = _ties(records.study.protocol.questions)
    for item in records.automatic_ties:
        yield items[item.id] | ties


def _item(item: StudyItem) -> dict[str, Cell]:
    view = item.view
    cells: dict[str, Cell] = {
        "item": item.id,
        "photo": view.photo.file,
        "photo_hash": view.photo.hash,
        "image": image_path(view),
        "view_hash": view.hash,
        "condition": view.condition,
        "noise": view.noise,
        "severity": view.severity,
        "context": view.photo.context,
    }
    for side, caption in (("a", item.a), ("b", item.b)):
        if caption:
            values = caption.system, caption.text, caption.shown, caption.confidence
            cells |= zip((f"{name}_{side}" for name in _OF_A_CAPTION), values, strict=True)
    return cells


def _rater(rater: Rater) -> dict[str, Cell]:
    return {"rater": rater.hash, "rater_group": rater.group, "flagged": rater.flagged}


def _rating(rating: Rating) -> dict[str, Cell]:
    cells: dict[str, Cell] = {
        "status": "rated",
        "seconds": rating.seconds,
        "changes": rating.changes,
        "saved_at": rating.saved_at,
    }
    if rating.item.b and not rating.item.identical:
        cells["first_shown"] = "b" if rating.swapped else "a"
    for question, caption, value in rating.answers:
        prefix = "q" if caption is None else "a" if caption.id == rating.item.a.id else "b"
        cells[f"{prefix}_{question}"] = value
    return cells


def _ties(questions: tuple[Question, ...]) -> dict[str, Cell]:
    votes = {f"q_{each.id}": "tie" for each in questions if each.kind == "preference"}
    return {"status": "automatic_tie", "rater": AUTOMATIC, **votes}
