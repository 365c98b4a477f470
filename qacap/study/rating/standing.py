"""Whose answers count: towards the report, and towards each item's quota.

An excluded rater's answers count towards neither. A rater who failed an attention check is flagged.
The report gives its figures with and without flagged raters, so only the others fill a quota.
"""

from datetime import timedelta
from typing import Literal

from sqlite_utils import Database

from qacap.database.sqlite_file import timestamp
from qacap.study.catalogue import Study

Exclusion = Literal["operator", "left", "idle", "returned", "timed_out", "rejected"]
EXCLUSIONS: dict[Exclusion, str] = {
    "operator": "excluded by the researcher",
    "left": "withdrew",
    "idle": "stopped without finishing",
    "returned": "returned the submission",
    "timed_out": "timed out on Prolific",
    "rejected": "rejected on Prolific",
}
WITHDRAWALS: tuple[Exclusion, ...] = ("left", "returned")


def set_exclusion(db: Database, rater: int, exclusion: Exclusion | None, note: str = "") -> None:
    """Exclude a rater and give their items back to the pool or, with None, undo that."""
    db.execute(
        "update raters set exclusion = ?, exclusion_note = ?, held_until = null where id = ?",
        [exclusion, note, rater],
    )
    if exclusion:
        query = "update assignments set state = 'expired' where rater_id = ? and state = 'leased'"
        db.execute(query, [rater])
    recount(db, rater)


def recount(db: Database, rater: int) -> None:
    """Bring the quotas up to date after a change in a rater's exclusion, checks or group."""
    db.execute(
        """update assignments set counted = exists (
            select 1 from raters
            where id = :rater and exclusion is null and rater_group = assignments.rater_group
                and not exists (select 1 from checks where rater_id = :rater and not passed)
        ) where rater_id = :rater""",
        {"rater": rater},
    )


def end_of_hold(study: Study) -> str:
    """When a paid rater who is active now will be taken to have left, if they stay silent."""
    return timestamp(ago=-timedelta(minutes=study.settings.lease_minutes))


def idle_raters(db: Database, study: Study) -> list[int]:
    """Paid raters whose hold has run out. The clock stops while a study is not open."""
    if study.state != "open":
        return []
    query = "select id from raters where study_id = ? and held_until < ?"
    return [rater for (rater,) in db.execute(query, [study.id, timestamp()])]


def release_idle_places(db: Database, study: Study) -> None:
    """Give back to the pool what silent raters hold: a lapsed lease, or a paid rater's place."""
    for rater in idle_raters(db, study):
        set_exclusion(db, rater, "idle")
    db.execute(
        """update assignments indexed by open_leases set state = 'expired'
        where state = 'leased' and leased_at < ?
            and (select study_id from raters where id = rater_id) = ?""",
        [oldest_live_lease(study), study.id],
    )


def oldest_live_lease(study: Study) -> str:
    return timestamp(ago=timedelta(minutes=study.settings.lease_minutes))
