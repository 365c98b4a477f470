"""Stored answers as numbers, a column at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import Integers
from qacap.study.snapshot import WHOLE_ITEM, Records
from qacap.study.statistics.measures import CHOICES, TOTAL, is_edit, weights_of


class Readings(NamedTuple):
    """Ratings and captions are given by their places in the records."""

    ratings: Integers
    captions: Integers
    values: Floats


def readings_of(records: Records) -> dict[str, Readings]:
    """For each measure. A preference is its place in `CHOICES`, with the item's first caption."""
    readings = dict(_of_questions(records))
    if weights := weights_of(records.study.protocol):
        parts = [
            readings[name]._replace(values=w * readings[name].values) for name, w in weights.items()
        ]
        readings[TOTAL] = _totals(parts, len(records.captions))
    return readings


def _of_questions(records: Records) -> Iterator[tuple[str, Readings]]:
    rows = np.array(records.answers.rows, dtype=object).reshape(-1, 4)
    rating_ids, questions, caption_ids, stored = rows.T
    # Records are in the order of their ids.
    ratings = np.searchsorted([each.id for each in records.ratings], rating_ids.astype(np.int64))
    first_captions = np.array([each.item.a.id for each in records.ratings], dtype=np.int64)
    about = caption_ids.astype(np.int64)
    about = np.where(about == WHOLE_ITEM, first_captions[ratings], about)
    captions = np.searchsorted([each.id for each in records.captions], about)

    for question in records.study.protocol.questions:
        if question.kind == "comment":
            continue
        asked = np.flatnonzero(questions == question.id)
        values = stored[asked].tolist()
        if question.kind == "preference":
            values = list(map(CHOICES.index, values))
        elif question.kind == "correction":
            shown = (records.captions[place] for place in captions[asked])
            values = list(map(is_edit, values, shown))
        yield question.id, Readings(ratings[asked], captions[asked], np.array(values, dtype=float))


def _totals(parts: list[Readings], caption_count: int) -> Readings:
    """Where a rating has every part for a caption."""
    ratings, captions, values = map(np.concatenate, zip(*parts, strict=True))
    _, first, sheets, sizes = np.unique(
        ratings * caption_count + captions,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    whole = sizes == len(parts)
    # Rounded, so that equal totals compare as equal.
    totals = np.bincount(sheets, values)[whole].round(9)
    return Readings(ratings[first[whole]], captions[first[whole]], totals)
