"""Pausing, reopening and closing a study, and changing its quota."""

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.study.catalogue import Study, StudyState, find_study
from qacap.study.design import StudySettings
from qacap.study.rating.standing import end_of_hold, release_idle_places

ACTIONS: dict[str, StudyState] = {"pause": "paused", "reopen": "open", "close": "closed"}
STATES: dict[StudyState, str] = {
    "open": "Raters can join and carry on.",
    "paused": "Raters can save the item on their screen, and then wait with their place kept.",
    "closed": "Raters can save the item on their screen, and then finish with what they have done.",
}


def set_state(database: SqliteFile, name: str, state: StudyState) -> str:
    """Open, pause or close a study, and say what that means for its raters."""
    with database.writing() as db:
        study = find_study(db, name)
        if study.state == state:
            return f"{study.name} is already {state}. {STATES[state]}"
        if study.state == "open":
            release_idle_places(db, study)
        if state == "open":
            _restart_clocks(db, study)
        db.execute("update studies set state = ? where id = ?", [state, study.id])
        log_change(db, study, state)
    return f"{study.name} is {state}. {STATES[state]}"


def set_quota(database: SqliteFile, name: str, raters_per_item: int | str) -> str:
    """Change how many raters each item needs, and say so. No answer is ever dropped by it."""
    with database.writing() as db:
        study = find_study(db, name)
        values = study.settings.model_dump() | {"raters_per_item": raters_per_item}
        settings = StudySettings.parse(values, "Not changed")
        old, new = study.settings.raters_per_item, settings.raters_per_item
        if old != new:
            query = "update studies set settings = ? where id = ?"
            db.execute(query, [settings.model_dump_json(), study.id])
            log_change(db, study, "quota", f"changed the quota from {old} to {new} raters")
    return f"Raters for each item of {study.name}: {new}. {reopening_hint(study)}".strip()


def reopening_hint(study: Study) -> str:
    """A reminder that extending a study does not open it, or nothing if it is open."""
    return "" if study.state == "open" else f"It is {study.state}: reopen it to get more answers."


def log_change(db: Database, study: Study, action: str, detail: str = "") -> None:
    """`detail` is for the methods paragraph, where it follows "we"."""
    db.execute(
        "insert into study_changes (study_id, changed_at, action, detail) values (?, ?, ?, ?)",
        [study.id, timestamp(), action, detail],
    )


def _restart_clocks(db: Database, study: Study) -> None:
    """The time that a study was not open is held against no rater."""
    db.execute(
        "update raters set held_until = ? where study_id = ? and held_until is not null",
        [end_of_hold(study), study.id],
    )
    db.execute(
        """update assignments set leased_at = ?
        where state = 'leased' and rater_id in (select id from raters where study_id = ?)""",
        [timestamp(), study.id],
    )
