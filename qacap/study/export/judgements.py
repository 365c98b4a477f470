"""A study's judgements, skips and automatic ties, one a row."""

from collections.abc import Iterator

from qacap.study.export.table import VERSION, Cell, Columns, ExportTable
from qacap.study.export.weights import WEIGHTS, answer_weights, tie_weights_by_group
from qacap.study.protocol import NONE, Group, Protocol, markable_words
from qacap.study.rating.standing import WITHDRAWALS
from qacap.study.snapshot import Rating, Records, Skip, StudyItem, StudyView, omission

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
    "question": "string",
    "right_answer": "string",
    "exclusion": "string",
    **dict.fromkeys(WEIGHTS, "float64"),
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
    marked: Columns = {
        f"words_{side}_{question.id}": "string"
        for question in protocol.questions
        if question.kind == "wrong_words"
        for side in sides
    }
    return ExportTable(columns | _LAST_COLUMNS | marked, list(_rows(records)))


def _rows(records: Records) -> Iterator[dict[str, Cell]]:
    study: dict[str, Cell] = {
        "format_version": VERSION,
        "study": records.study.name,
        "blinded": True,
    }
    items = {item.id: _item(item) | study for item in records.items}
    protocol = records.study.protocol
    marking = {each.id for each in protocol.questions if each.kind == "wrong_words"}
    for rating in filter(_may_be_shared, [*records.ratings, *records.omitted_ratings]):
        yield items[rating.item.id] | _rating(rating, marking) | _rater(rating)
    for skip in filter(_may_be_shared, [*records.skips, *records.omitted_skips]):
        reason = {"status": "skipped", "skip_reason": skip.reason, "saved_at": skip.saved_at}
        yield items[skip.item.id] | reason | _rater(skip)
    for item, group, weights in tie_weights_by_group(records):
        yield items[item.id] | _tie(protocol, group) | weights


def _may_be_shared(work: Rating | Skip) -> bool:
    """Someone who withdrew has not agreed to their answers being published."""
    return work.rater.exclusion not in WITHDRAWALS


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
        "question": view.photo.question,
        "right_answer": view.photo.right_answer,
    }
    for side, caption in (("a", item.a), ("b", item.b)):
        if caption:
            values = caption.system, caption.text, caption.shown, caption.confidence
            cells |= zip((f"{name}_{side}" for name in _OF_A_CAPTION), values, strict=True)
    return cells


def _rater(work: Rating | Skip) -> dict[str, Cell]:
    rater = work.rater
    cells: dict[str, Cell] = {
        "rater": rater.hash,
        "rater_group": work.group,
        "flagged": rater.flagged,
    }
    if reason := omission(work):
        cells |= {"status": "excluded", "exclusion": reason}
    return cells | answer_weights(work)


def _rating(rating: Rating, marking: set[str]) -> dict[str, Cell]:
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
        if caption and question in marking:
            words = markable_words(caption.shown)
            places = (int(each) for each in str(value).split() if each != NONE)
            cells[f"words_{prefix}_{question}"] = " ".join(words[place - 1] for place in places)
    return cells


def _tie(protocol: Protocol, group: Group) -> dict[str, Cell]:
    asked = protocol.questions_for(group)
    votes = {f"q_{each.id}": "tie" for each in asked if each.kind == "preference"}
    return {"status": "automatic_tie", "rater": AUTOMATIC, "rater_group": group, **votes}
