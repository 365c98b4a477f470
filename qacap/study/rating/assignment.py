"""Who gets which item, and whose answers count.

The least covered item goes first, on a lease that expires. An excluded rater's answers count
towards neither the report nor a quota. A rater who failed an attention check is flagged. The report
gives its figures with and without flagged raters, so only the others fill a quota.
"""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, Self

from sqlite_utils import Database

from qacap.database.sqlite_file import timestamp
from qacap.study.catalogue import Study
from qacap.study.protocol import Group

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
# Each page counts the items that are left while other raters wait, so it stops at this many.
_MOST_COUNTED = 200


@dataclass(frozen=True)
class RaterState:
    """Where one rater stands in a study. `done` counts the items that they rated or skipped."""

    study: Study
    id: int
    group: Group
    done: int
    final_items: int
    finished: bool
    stopped_early: bool
    from_prolific: bool
    flagged: bool
    exclusion: Exclusion | None
    key_digest: str | None

    @classmethod
    def read(cls, db: Database, study: Study, rater: int) -> Self:
        row = db.execute(
            """select id, rater_group,
                (select ifnull(max(number), 0) from assignments where rater_id = raters.id),
                final_items, finished_at is not null, stopped_early, prolific_id is not null,
                exists (select 1 from checks where rater_id = raters.id and not passed),
                exclusion, key_digest
            from raters where id = ?""",
            [rater],
        ).fetchone()
        return cls(study, *row)

    @property
    def is_paid(self) -> bool:
        return bool(self.from_prolific or self.study.settings.completion_code)

    @property
    def parameters(self) -> dict[str, int | str]:
        return {
            "study": self.study.id,
            "rater": self.id,
            "group": self.group,
            "counted": not self.flagged,
            "quota": self.study.settings.raters_per_item,
        }


def lease_item(db: Database, rater: RaterState) -> str | None:
    """Return the token of the rater's open lease or of a new one, or None if nothing is left."""
    if rater.done >= rater.study.most_items:
        return None
    return _resume(db, rater) or _lease_least_covered(db, rater)


def most_items(db: Database, rater: RaterState) -> int:
    """The most that this rater will have done by the end: others may take some items first."""
    wanted = max(0, rater.study.most_items - rater.done - 1)
    (count,) = db.execute(
        """select count(*) from (
            select 1 from coverage
            where study_id = :study and rater_group = :group and taken < :quota
                -- Not an item that they have had, nor another noise of a photo that they have seen.
                and item_id not in (
                    select items.id from assignments as seen
                    cross join views on views.photo_id = seen.photo_id
                    cross join items on items.view_id = views.id
                    where seen.rater_id = :rater and (
                        seen.view_id != views.id
                        or (seen.item_id = items.id and seen.state != 'expired')
                    )
                )
            limit :most
        )""",
        rater.parameters | {"most": min(wanted, _MOST_COUNTED)},
    ).fetchone()
    left = wanted if count == _MOST_COUNTED else int(count)
    return max(rater.done, min(rater.done + 1 + left, rater.study.most_items))


def _resume(db: Database, rater: RaterState) -> str | None:
    """The rater's open lease, or else a lapsed one whose item nobody else has filled."""
    row = db.execute(
        """select token, state from assignments join coverage using (item_id, rater_group)
        where rater_id = :rater and number is null and (state = 'leased' or taken < :quota)
        order by state = 'leased' desc limit 1""",
        rater.parameters,
    ).fetchone()
    if row is None:
        return None
    token, state = row
    if state == "expired":
        query = "update assignments set state = 'leased', leased_at = ? where token = ?"
        db.execute(query, [timestamp(), token])
    return str(token)


def _lease_least_covered(db: Database, rater: RaterState) -> str | None:
    token = secrets.token_hex(16)
    leased = db.execute(
        """insert into assignments
            (token, rater_id, rater_group, item_id, photo_id, view_id, swapped, state, leased_at,
                counted)
        select :token, :rater, :group, items.id, views.photo_id, views.id,
            -- The side that this item has had less often.
            caption_b is not null and not identical and (
                select 2 * total(swapped) - count(*) < starts_swapped from assignments
                where item_id = items.id and rater_group = :group and state in ('leased', 'rated')
                    and counted = :counted
            ),
            'leased', :now, :counted
        from coverage
        cross join items on items.id = coverage.item_id
        cross join views on views.id = items.view_id
        where coverage.study_id = :study and coverage.rater_group = :group and taken < :quota
            -- Not this item again, nor its photo under another noise.
            and not exists (
                select 1 from assignments as seen
                where seen.rater_id = :rater and seen.photo_id = views.photo_id
                    and (seen.item_id = items.id or seen.view_id != views.id)
            )
        order by taken, place limit 1""",
        rater.parameters | {"token": token, "now": timestamp()},
    ).rowcount
    return token if leased else None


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
