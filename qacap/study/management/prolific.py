"""Paying raters who came from Prolific."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from sqlite_utils import Database

from qacap.data.saved_table import Row
from qacap.data.table_file import read_table
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError
from qacap.study.catalogue import Study, find_rater, find_study
from qacap.study.exports.formats import table_for_spreadsheets
from qacap.study.management.control import log_change
from qacap.study.management.roster import RaterSummary, exclusion_in_words
from qacap.study.rating.assignment import EXCLUSIONS, Exclusion, set_exclusion
from qacap.study.wording import counted

FAILED_CHECKS_TO_REJECT = 2
_DEVIATIONS_TOO_FAST = 3
_FREES_A_PLACE: dict[str, Exclusion] = {
    "returned": "returned",
    "timed out": "timed_out",
    "rejected": "rejected",
}
_UNPAID = "awaiting review"
_IDS_DELETED = "deleted IDs"
_REVIEW_COLUMNS = (
    "participant_id",
    "reasons",
    "checks_allow_rejection",
    "checks_failed",
    "answered",
    "skipped",
    "minutes",
)


@dataclass(frozen=True)
class Participant:
    """A rater from Prolific, with any reasons to look at their work before approving it."""

    id: str
    rater: RaterSummary
    reasons: list[str]


@dataclass(frozen=True)
class PaymentLists:
    approve: list[Participant]
    review: list[Participant]

    def approval_text(self) -> bytes:
        """One participant ID on each line, and nothing else."""
        return "".join(f"{each.id}\n" for each in self.approve).encode()

    def review_csv(self) -> bytes:
        rows = [
            (
                each.id,
                "; ".join(each.reasons),
                each.rater.checks_failed >= FAILED_CHECKS_TO_REJECT,
                each.rater.checks_failed,
                each.rater.answered,
                each.rater.skipped,
                each.rater.minutes,
            )
            for each in self.review
        ]
        return table_for_spreadsheets(_REVIEW_COLUMNS, rows)


def payment_lists(
    database: SqliteFile, study: Study, raters: Sequence[RaterSummary]
) -> PaymentLists:
    """Sort a study's Prolific participants into those to approve and those to review."""
    ids, too_fast = prolific_ids(database, study), _too_fast(raters)
    everyone = [
        Participant(ids[each.rater], each, list(_reasons(ids[each.rater], each, too_fast)))
        for each in raters
        if each.rater in ids
    ]
    return PaymentLists(
        [each for each in everyone if not each.reasons], [each for each in everyone if each.reasons]
    )


def prolific_ids(database: SqliteFile, study: Study) -> dict[str, str]:
    """The raw IDs that are stored, by their hashes. No other code reads them."""
    with database.reading() as db:
        query = "select hash, prolific_id from raters where study_id = ? and prolific_id not null"
        return dict(db.execute(query, [study.id]).fetchall())


def delete_raw_ids(database: SqliteFile, name: str) -> str:
    """Erase the raw Prolific IDs of a study. The answers stay, under their hashes."""
    with database.erasing() as db:
        query = "update raters set prolific_id = null where study_id = ? and prolific_id not null"
        study = find_study(db, name)
        count = db.execute(query, [study.id]).rowcount
        log_change(db, study, _IDS_DELETED)
    return f"Deleted {counted(count, 'Prolific ID')}. The answers are kept."


def apply_submissions(database: SqliteFile, name: str, file: Path) -> str:
    """Read Prolific's export, and free the place of each returned, timed-out or rejected rater."""
    rows = read_table(file, ("participant id", "status"))
    with database.writing() as db:
        study = find_study(db, name)
        outcomes = Counter(_apply(db, study, row) for row in rows)
        if outcomes["unknown"] == len(rows):
            raise QacapError(f"None of the participants in {file.name} is a rater of {study.name}.")
    return (
        f"Submissions read: {len(rows):,}. Places freed: {outcomes['freed']:,}. Raters included "
        f"again: {outcomes['restored']:,}. Participants who are not in the study: "
        f"{outcomes['unknown']:,}."
    )


def _apply(db: Database, study: Study, row: Row) -> str:
    participant = row.cells["participant id"]
    status = " ".join(re.findall("[a-z]+", row.cells["status"].lower()))
    if (rater := find_rater(db, study, study.possible_hashes(participant))) is None:
        return "unknown"
    deletions = "study_id = ? and action = ?", [study.id, _IDS_DELETED]
    if status == _UNPAID and not db.table("study_changes").count_where(*deletions):
        # A study from qacap 0.1.0 has only hashes, and this is how its raters can be paid.
        db.execute("update raters set prolific_id = ? where id = ?", [participant, rater])
    (before,) = db.execute("select exclusion from raters where id = ?", [rater]).fetchone()
    now = _FREES_A_PLACE.get(status)
    if now or status in (_UNPAID, "approved"):
        db.execute("update raters set submission_end = ? where id = ?", [now, rater])
    # A return outranks the operator's exclusion, because it also keeps answers out of the exports.
    if before in (now, "left") or (before == "operator" and now != "returned"):
        return "unchanged"
    if now or (before in _FREES_A_PLACE.values() and status in (_UNPAID, "approved")):
        set_exclusion(db, rater, now)
        return "freed" if now else "restored"
    return "unchanged"


def _too_fast(raters: Sequence[RaterSummary]) -> float:
    """Prolific's outliers, in minutes an item, since raters may get unequal numbers of items."""
    paces = [_pace(each) for each in raters if each.status == "finished"]
    return fmean(paces) - _DEVIATIONS_TOO_FAST * stdev(paces) if len(paces) > 1 else 0


def _pace(rater: RaterSummary) -> float:
    return (rater.minutes or 0) / (rater.answered + rater.skipped)


def _reasons(participant: str, rater: RaterSummary, too_fast: float) -> Iterator[str]:
    # The ID comes from a link. With a comma or a line break, it would approve someone else too.
    if not re.fullmatch("[A-Za-z0-9]+", participant):
        yield "this is not a Prolific ID"
    if rater.checks_failed >= FAILED_CHECKS_TO_REJECT:
        yield f"failed {rater.checks_failed} attention checks"
    if rater.exclusion:
        yield exclusion_in_words(rater)
    if rater.submission_end and rater.submission_end != rater.exclusion:
        yield EXCLUSIONS[rater.submission_end]
    if rater.skipped > rater.answered:
        yield f"skipped {rater.skipped} of {counted(rater.skipped + rater.answered, 'item')}"
    if rater.status == "only_consented":
        yield "answered nothing"
    elif rater.status == "unfinished":
        yield "has not finished"
    elif rater.status == "finished" and _pace(rater) < too_fast:
        yield f"faster than the mean by over {_DEVIATIONS_TOO_FAST} standard deviations"
