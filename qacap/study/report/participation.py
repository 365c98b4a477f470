"""Who took part, and how much of the study is done."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from qacap.study.protocol import GROUPS, Group
from qacap.study.rating.fields import has_something_to_ask
from qacap.study.snapshot import Omission, Rating, Records, Skip, omission


@dataclass(frozen=True)
class Participation:
    """One rater group's progress. The report and the operator's pages both show these counts."""

    raters: int
    """Those who rated or skipped something, and are not excluded. Consent alone does not count."""
    flagged: int
    judgements: int
    skips: int
    median_seconds: float | None
    items_asked: int
    items_at_quota: int
    """Only the answers of raters who are not flagged fill a quota."""


@dataclass(frozen=True)
class OmittedWork:
    raters: int
    judgements: int


def participation(records: Records) -> dict[Group, Participation]:
    """For each group that the protocol has questions for, whether or not anyone has come."""
    asked = filter(records.study.protocol.questions_for, GROUPS)
    return {group: _of_group(records, group) for group in asked}


def omitted_work(records: Records) -> dict[Omission, OmittedWork]:
    """What the report leaves out, by the reason."""
    by_reason: dict[Omission, list[Rating | Skip]] = defaultdict(list)
    everything: list[Rating | Skip] = [*records.omitted_ratings, *records.omitted_skips]
    for work in everything:
        if reason := omission(work):
            by_reason[reason].append(work)
    return {
        reason: OmittedWork(
            len({each.rater.id for each in work}), sum(isinstance(each, Rating) for each in work)
        )
        for reason, work in by_reason.items()
    }


def _of_group(records: Records, group: Group) -> Participation:
    ratings = [each for each in records.ratings if each.group == group]
    skippers = [each.rater for each in records.skips if each.group == group]
    raters = {each.id: each for each in [*skippers, *(rating.rater for rating in ratings)]}
    covered = Counter(rating.item.id for rating in ratings if not rating.rater.flagged)
    questions = records.study.protocol.questions_for(group)
    quota = records.study.settings.raters_per_item
    return Participation(
        raters=len(raters),
        flagged=sum(rater.flagged for rater in raters.values()),
        judgements=len(ratings),
        skips=len(skippers),
        median_seconds=median(rating.seconds for rating in ratings) if ratings else None,
        items_asked=sum(
            has_something_to_ask(questions, {each.shown for each in (item.a, item.b) if each})
            for item in records.items
        ),
        items_at_quota=sum(times >= quota for times in covered.values()),
    )
