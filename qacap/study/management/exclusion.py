"""Excluding a rater, which can be undone, and erasing one, which cannot.

Each function takes the rater's ID, or the hash that lists and exports show for it.
"""

from typing import NamedTuple

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError
from qacap.study.catalogue import Study, find_rater, find_study
from qacap.study.rating.fields import checked_text
from qacap.study.rating.standing import EXCLUSIONS, WITHDRAWALS, Exclusion, set_exclusion


class FoundRater(NamedTuple):
    id: int
    hash: str
    done: int
    """The items that they rated or skipped."""
    exclusion: Exclusion | None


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
    """Who `erase_rater` would erase."""
    with database.reading() as db:
        return _find(db, find_study(db, name), rater)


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
        raise QacapError(f"{study.name} has no rater with that ID. Nothing was changed.")
    query = """select id, hash, (select count(number) from assignments where rater_id = raters.id),
            exclusion
        from raters where id = ?"""
    return FoundRater(*db.execute(query, [key]).fetchone())
