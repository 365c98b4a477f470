"""Choosing a rater's next item: least covered first, on a lease that expires."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlite_utils import Database

from qacap.database.sqlite_file import timestamp
from qacap.study.catalogue import Study
from qacap.study.protocol import Group


@dataclass(frozen=True)
class RaterState:
    """A rater in a study, and how many items they have rated or skipped."""

    study: Study
    rater: int
    group: Group
    done: int
    finished: bool

    @property
    def parameters(self) -> dict[str, int | str]:
        return {
            "study": self.study.id,
            "rater": self.rater,
            "group": self.group,
            "quota": self.study.settings.raters_per_item,
        }


def lease_item(db: Database, seat: RaterState) -> str | None:
    """Return the token of the rater's open lease or of a new one, or None if nothing is left."""
    # Someone who has their completion code must find it again, not more work.
    is_paid_off = seat.finished and seat.study.settings.completion_code
    if is_paid_off or seat.done >= seat.study.most_items:
        return None
    _expire_leases(db, seat.study)
    return _resume(db, seat) or _lease_least_covered(db, seat)


def most_items(db: Database, seat: RaterState) -> int:
    """The most that this rater will have done by the end: others may take some items first."""
    (count,) = db.execute(
        """select count(*) from (
            select 1 from coverage
            where study_id = :study and rater_group = :group and taken < :quota limit :most
        )""",
        seat.parameters | {"most": max(0, seat.study.most_items - seat.done - 1)},
    ).fetchone()
    return max(seat.done, min(seat.done + 1 + int(count), seat.study.most_items))


def _expire_leases(db: Database, study: Study) -> None:
    db.execute(
        """update assignments indexed by open_leases set state = 'expired'
        where state = 'leased' and leased_at < ?
            and (select study_id from raters where id = rater_id) = ?""",
        [timestamp(ago=timedelta(minutes=study.settings.lease_minutes)), study.id],
    )


def _resume(db: Database, seat: RaterState) -> str | None:
    """The rater's open lease, or else a lapsed one whose item nobody else has filled."""
    row = db.execute(
        """select token, state from assignments join coverage using (item_id, rater_group)
        where rater_id = :rater and number is null and (state = 'leased' or taken < :quota)
        order by state = 'leased' desc limit 1""",
        seat.parameters,
    ).fetchone()
    if row is None:
        return None
    token, state = row
    if state == "expired":
        query = "update assignments set state = 'leased', leased_at = ? where token = ?"
        db.execute(query, [timestamp(), token])
    return str(token)


def _lease_least_covered(db: Database, seat: RaterState) -> str | None:
    token = secrets.token_hex(16)
    leased = db.execute(
        """insert into assignments
            (token, rater_id, rater_group, item_id, photo_id, view_id, swapped, state, leased_at)
        select :token, :rater, :group, items.id, views.photo_id, views.id,
            -- The side that this item has had less often.
            caption_b is not null and not identical and (
                select 2 * total(swapped) - count(*) < starts_swapped from assignments
                where item_id = items.id and rater_group = :group and state in ('leased', 'rated')
            ),
            'leased', :now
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
        seat.parameters | {"token": token, "now": timestamp()},
    ).rowcount
    return token if leased else None
