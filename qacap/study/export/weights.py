"""The weight of each exported row, with which a plain weighted mean gives the report's figure."""

from collections.abc import Iterator

import numpy as np

from qacap.study.export.table import Cell
from qacap.study.protocol import GROUPS, Group
from qacap.study.snapshot import Rating, Records, Skip, StudyItem, omission
from qacap.study.statistics.arrays import as_arrays
from qacap.study.statistics.preferences import tie_weights

WEIGHTS = ("weight", "weight_without_flagged", "weight_in_condition")


def answer_weights(work: Rating | Skip) -> dict[str, Cell]:
    is_used = isinstance(work, Rating) and not omission(work)
    weights = is_used, is_used and not work.rater.flagged, is_used
    return dict(zip(WEIGHTS, map(float, weights), strict=True))


def tie_weights_by_group(records: Records) -> Iterator[tuple[StudyItem, Group, dict[str, Cell]]]:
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
