"""Who took part, and how much of the study is done."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from qacap.study.protocol import GROUPS, Group
from qacap.study.snapshot import Records


@dataclass(frozen=True)
class Participation:
    raters: int
    """Those who rated or skipped something. Consent alone does not count."""
    flagged: int
    judgements: int
    skips: int
    median_seconds: float | None
    items_asked: int
    items_at_quota: int


def participation(records: Records) -> dict[Group, Participation]:
    """For each group that did anything."""
    every = {group: _of_group(records, group) for group in GROUPS}
    return {group: each for group, each in every.items() if each.raters}


def _of_group(records: Records, group: Group) -> Participation:
    ratings = [each for each in records.ratings if each.rater.group == group]
    skippers = [each.rater for each in records.skips if each.rater.group == group]
    raters = {each.id: each for each in [*skippers, *(rating.rater for rating in ratings)]}
    covered = Counter(rating.item.id for rating in ratings)
    asks_identical = any(each.per_caption for each in records.study.protocol.questions_for(group))
    quota = records.study.settings.raters_per_item
    return Participation(
        raters=len(raters),
        flagged=sum(rater.flagged for rater in raters.values()),
        judgements=len(ratings),
        skips=len(skippers),
        median_seconds=median(rating.seconds for rating in ratings) if ratings else None,
        items_asked=sum(asks_identical or not item.identical for item in records.items),
        items_at_quota=sum(times >= quota for times in covered.values()),
    )
