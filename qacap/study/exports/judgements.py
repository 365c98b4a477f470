"""A study's judgements, skips and automatic ties, one a row.

Each row has a weight, with which a plain weighted mean gives the report's figure.
"""

from collections.abc import Iterator

import numpy as np

from qacap.metrics.vqa import commonest
from qacap.study.exports.formats import Cell, Columns
from qacap.study.protocol import GROUPS, NONE, Group, Protocol, markable_words
from qacap.study.rating.assignment import WITHDRAWALS
from qacap.study.snapshot import Rating, Records, Skip, StudyItem, StudyView, omission
from qacap.study.statistics.arrays import as_arrays
from qacap.study.statistics.preferences import tie_weights

AUTOMATIC = "(automatic)"
WEIGHTS = ("weight", "weight_without_flagged", "weight_in_condition")

_COLUMNS: Columns = {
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


def judgement_columns(records: Records) -> Columns:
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
    simulated: Columns = {"simulated": "bool"} if records.simulated else {}
    peoples: Columns = {"peoples_answer": "string"} if protocol.rates_answers else {}
    return simulated | columns | _LAST_COLUMNS | peoples | marked


def judgement_rows(records: Records, with_excluded: bool) -> Iterator[dict[str, Cell]]:
    def is_wanted(omitted: Rating | Skip) -> bool:
        # Someone who withdrew has not agreed to their answers being published.
        return with_excluded and omitted.rater.exclusion not in WITHDRAWALS

    study: dict[str, Cell] = {"study": records.study.name, "blinded": True}
    study |= {"simulated": True} if records.simulated else {}
    protocol = records.study.protocol
    items = {item.id: _item(item, protocol) | study for item in records.items}
    marking = {each.id for each in protocol.questions if each.kind == "wrong_words"}
    for rating in [*records.ratings, *filter(is_wanted, records.omitted_ratings)]:
        yield items[rating.item.id] | _rating(rating, marking) | _rater(rating)
    for skip in [*records.skips, *filter(is_wanted, records.omitted_skips)]:
        reason = {"status": "skipped", "skip_reason": skip.reason, "saved_at": skip.saved_at}
        yield items[skip.item.id] | reason | _rater(skip)
    for item, group, weights in _tie_weights_by_group(records):
        yield items[item.id] | _tie(protocol, group) | weights


def _item(item: StudyItem, protocol: Protocol) -> dict[str, Cell]:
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
    if protocol.rates_answers:
        cells["peoples_answer"] = commonest(view.photo.references)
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
    return cells | _answer_weights(work)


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


def _answer_weights(work: Rating | Skip) -> dict[str, Cell]:
    is_used = isinstance(work, Rating) and not omission(work)
    weights = is_used, is_used and not work.rater.flagged, is_used
    return dict(zip(WEIGHTS, map(float, weights), strict=True))


def _tie_weights_by_group(records: Records) -> Iterator[tuple[StudyItem, Group, dict[str, Cell]]]:
    """Each pair of identical captions, once for each group that has voted, or else the first."""
    if not records.automatic_ties:
        return
    arrays, systems = as_arrays(records), len(records.systems)
    items = arrays.items
    votes_of = {
        group: arrays.answers[question.id, group]
        for group in GROUPS
        for question in records.study.protocol.questions_for(group)
        if question.kind == "preference"
    }
    for group in [each for each in votes_of if votes_of[each]] or list(votes_of)[:1]:
        votes, in_condition = votes_of[group], np.zeros(len(items))
        for condition in range(len(arrays.conditions)):
            its_votes, its_items = votes.conditions == condition, items.conditions == condition
            in_condition[its_items] = tie_weights(
                votes.where(its_votes), items.where(its_items), systems
            )
        overall = tie_weights(votes, items, systems)
        trusted = tie_weights(votes.where(~votes.flagged), items, systems)
        rows = np.column_stack([overall, trusted, in_condition]).tolist()
        for item, weights in zip(records.items, rows, strict=True):
            if item.identical:
                yield item, group, dict(zip(WEIGHTS, weights, strict=True))
