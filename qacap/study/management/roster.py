"""The list of a study's raters, with each one's progress, time, checks and agreement."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Literal

from qacap.study.protocol import Group
from qacap.study.rating.standing import EXCLUSIONS, Exclusion
from qacap.study.snapshot import Rater, Rating, Records, Skip
from qacap.study.statistics.measures import is_edit
from qacap.text_table import Table

Progress = Literal["only_consented", "only_skipped", "unfinished", "stopped_early", "finished"]


@dataclass(frozen=True)
class RaterSummary:
    """One rater's row. `qacap study raters --json` prints these fields."""

    rater: str
    """The hash of their ID, as in exports."""
    group: Group
    status: Progress
    exclusion: Exclusion | None
    exclusion_note: str
    consented_at: str
    answered: int
    skipped: int
    minutes: float | None
    """From consent to their last answer."""
    median_seconds: float | None
    checks_passed: int
    checks_failed: int
    flagged: bool
    agreement: float | None
    """The share of `comparisons` in which they gave the very same answer as the other rater."""
    comparisons: int


def roster(records: Records) -> list[RaterSummary]:
    """Everyone who has consented and not been erased, in the order in which they came."""
    ratings, skips = defaultdict(list), defaultdict(list)
    for rating in [*records.ratings, *records.omitted_ratings]:
        ratings[rating.rater.id].append(rating)
    for skip in [*records.skips, *records.omitted_skips]:
        skips[skip.rater.id].append(skip)
    same, compared = _agreements(records)
    return [
        _summary(rater, ratings[rater.id], skips[rater.id], same[rater.id], compared[rater.id])
        for rater in records.raters
    ]


def roster_table(raters: Sequence[RaterSummary]) -> Table:
    """The roster in words."""
    header = ["Rater", "Group", "Status", "Answered", "Skipped", "Minutes", "Seconds an item"]
    rows = [
        [
            each.rater,
            each.group.replace("_", " "),
            _status_in_words(each),
            f"{each.answered:,}",
            f"{each.skipped:,}",
            *("n/a" if n is None else f"{n:.1f}" for n in (each.minutes, each.median_seconds)),
            f"{each.checks_passed} of {each.checks_passed + each.checks_failed}"
            + (", flagged" if each.flagged else ""),
            "n/a" if each.agreement is None else f"{each.agreement:.0%} of {each.comparisons:,}",
        ]
        for each in raters
    ]
    return Table("Raters", [*header, "Checks passed", "Agreement"], rows)


def exclusion_in_words(rater: RaterSummary) -> str:
    if rater.exclusion is None:
        return ""
    note = f" ({rater.exclusion_note})" if rater.exclusion_note else ""
    return EXCLUSIONS[rater.exclusion] + note


def _status_in_words(rater: RaterSummary) -> str:
    status = rater.status.replace("_", " ")
    return f"{status}; left out: {exclusion_in_words(rater)}" if rater.exclusion else status


def _summary(
    rater: Rater, ratings: Sequence[Rating], skips: Sequence[Skip], same: int, compared: int
) -> RaterSummary:
    times = [each.saved_at for each in ratings] + [each.saved_at for each in skips]
    return RaterSummary(
        rater.hash,
        rater.group,
        _progress(rater, len(ratings), len(skips)),
        rater.exclusion,
        rater.exclusion_note,
        rater.consented_at,
        answered=len(ratings),
        skipped=len(skips),
        minutes=_minutes_between(rater.consented_at, max(times)) if times else None,
        median_seconds=median(each.seconds for each in ratings) if ratings else None,
        checks_passed=rater.checks_passed,
        checks_failed=rater.checks_failed,
        flagged=rater.flagged,
        agreement=same / compared if compared else None,
        comparisons=compared,
    )


def _progress(rater: Rater, answered: int, skipped: int) -> Progress:
    if not answered:
        return "only_skipped" if skipped else "only_consented"
    if not rater.finished_at:
        return "unfinished"
    return "stopped_early" if rater.stopped_early else "finished"


def _minutes_between(start: str, end: str) -> float:
    elapsed = datetime.fromisoformat(end) - datetime.fromisoformat(start)
    return round(elapsed.total_seconds() / 60, 3)


def _agreements(records: Records) -> tuple[Counter[int], Counter[int]]:
    """Each rater's answers against those of every other rater whom the report uses.

    Returns how many of those comparisons were the same, and how many there were.
    """
    used, omitted = _verdicts(records, records.ratings), _verdicts(records, records.omitted_ratings)
    votes: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for (_, unit), value in used.items():
        votes[unit][value] += 1
    same, compared = Counter[int](), Counter[int]()
    for verdicts, own_vote in ((used, 1), (omitted, 0)):
        for (rater, unit), value in verdicts.items():
            same[rater] += votes[unit][value] - own_vote
            compared[rater] += votes[unit].total() - own_vote
    return same, compared


def _verdicts(records: Records, ratings: Sequence[Rating]) -> dict[tuple[int, Hashable], Hashable]:
    """One for each rater and thing judged, though a rater may meet one caption in several pairs."""
    kinds = {each.id: each.kind for each in records.study.protocol.questions}
    return {
        (rating.rater.id, unit): value
        for rating in ratings
        for unit, value in _comparable_answers(rating, kinds)
    }


def _comparable_answers(
    rating: Rating, kinds: Mapping[str, str]
) -> Iterator[tuple[Hashable, Hashable]]:
    for question, caption, value in rating.answers:
        about = (caption.view.id, caption.shown) if caption else rating.item.id
        if caption and kinds[question] == "correction":
            yield (rating.group, question, about), is_edit(str(value), caption)
        elif kinds[question] != "comment":
            yield (rating.group, question, about), value
