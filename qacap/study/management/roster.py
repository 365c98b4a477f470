"""A study's raters: the list of them, and excluding or erasing one.

A rater is named by their ID, or by the hash that lists and exports show for it.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Literal, NamedTuple

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError
from qacap.study.catalogue import Study, find_rater, find_study, new_key
from qacap.study.protocol import Group
from qacap.study.rating.assignment import EXCLUSIONS, WITHDRAWALS, Exclusion, set_exclusion
from qacap.study.rating.fields import checked_text
from qacap.study.snapshot import Rater, Rating, Records, Skip
from qacap.study.statistics.measures import is_edit
from qacap.tables import Table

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
    submission_end: Exclusion | None
    """How Prolific's export says that their submission ended unpaid, if it did."""


class FoundRater(NamedTuple):
    id: int
    hash: str
    done: int
    """The items that they rated or skipped."""
    exclusion: Exclusion | None


def roster(records: Records, only: FoundRater | None = None) -> list[RaterSummary]:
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
        if only is None or rater.id == only.id
    ]


def roster_table(raters: Sequence[RaterSummary], prolific_ids: Mapping[str, str]) -> Table:
    """The roster in words."""
    names = ["Rater", "Prolific ID"] if prolific_ids else ["Rater"]
    header = [*names, "Group", "Status", "In the report", "Answered", "Skipped", "Minutes"]
    rows = [
        [
            *[each.rater, prolific_ids.get(each.rater, "")][: len(names)],
            each.group.replace("_", " "),
            each.status.replace("_", " "),
            f"no: {exclusion_in_words(each)}" if each.exclusion else "yes",
            f"{each.answered:,}",
            f"{each.skipped:,}",
            *("n/a" if n is None else f"{n:.1f}" for n in (each.minutes, each.median_seconds)),
            f"{each.checks_passed} of {each.checks_passed + each.checks_failed}"
            + (", flagged" if each.flagged else ""),
            "n/a" if each.agreement is None else f"{each.agreement:.0%} of {each.comparisons:,}",
        ]
        for each in raters
    ]
    return Table("Raters", [*header, "Seconds an item", "Checks passed", "Agreement"], rows)


def exclusion_in_words(rater: RaterSummary) -> str:
    if rater.exclusion is None:
        return ""
    note = f" ({rater.exclusion_note})" if rater.exclusion_note else ""
    return EXCLUSIONS[rater.exclusion] + note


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
        submission_end=rater.submission_end,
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


def exclude_rater(database: SqliteFile, name: str, rater: str, reason: str = "") -> str:
    """Leave a rater's answers out of the report, and give their items to others."""
    with database.writing() as db:
        found = _find(db, find_study(db, name), rater)
        # Any other reason would put their answers back in the exports.
        if found.exclusion and found.exclusion in WITHDRAWALS:
            return f"Rater {found.hash} {EXCLUSIONS[found.exclusion]}, so is left out already."
        set_exclusion(db, found.id, "operator", checked_text(reason.strip(), "reason"))
    return f"Excluded rater {found.hash}. Their answers are kept, and their items go to others."


def include_rater(database: SqliteFile, name: str, rater: str) -> str:
    """Use a rater's answers again, unless the rater was promised otherwise on leaving."""
    with database.writing() as db:
        found = _find(db, find_study(db, name), rater)
        if found.exclusion == "left":
            raise QacapError(
                f"Rater {found.hash} withdrew, and was told that their answers would not be used. "
                "Only they can undo that, by opening their link while the study is not closed."
            )
        set_exclusion(db, found.id, None)
    return f"Included rater {found.hash}. The report uses their answers."


def look_up_rater(database: SqliteFile, name: str, rater: str) -> FoundRater:
    """The rater who has this ID or hash."""
    with database.reading() as db:
        return _find(db, find_study(db, name), rater)


def renew_link(database: SqliteFile, name: str, rater: str) -> str:
    """Give a rater a new key, and return the address that opens their place with it."""
    with database.writing() as db:
        study, key = find_study(db, name), new_key()
        found = _find(db, study, rater)
        if found.hash not in study.possible_hashes(rater):
            raise QacapError("A link holds the rater's own ID, so give that and not its hash.")
        query = "update raters set key_digest = ? where id = ?"
        db.execute(query, [study.key_digest(key), found.id])
    return study.own_link(rater.strip(), key)


def erase_rater(database: SqliteFile, name: str, rater: str) -> int:
    """Erase all that a rater did, turn their ID away, and return how many items they had done."""
    with database.erasing() as db:
        study = find_study(db, name)
        found = _find(db, study, rater)
        db.execute("delete from raters where id = ?", [found.id])
        db.execute(
            "insert into erased_raters values (?, ?)", [study.id, study.erasure_mark(found.hash)]
        )
    return found.done


def _find(db: Database, study: Study, rater: str) -> FoundRater:
    key = find_rater(db, study, [*study.possible_hashes(rater), rater.strip().lower()])
    if key is None:
        raise QacapError(f"{study.name} has no rater with that ID.")
    query = """select id, hash, (select count(number) from assignments where rater_id = raters.id),
            exclusion
        from raters where id = ?"""
    return FoundRater(*db.execute(query, [key]).fetchone())
