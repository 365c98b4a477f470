"""Pausing, reopening, closing and deleting a study, and changing its quota and its codes."""

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.errors import QacapError
from qacap.study.catalogue import Study, StudyState, find_study
from qacap.study.design import StudySettings
from qacap.study.rating.assignment import end_of_hold, release_idle_places
from qacap.study.wording import counted

ACTIONS: dict[str, StudyState] = {"pause": "paused", "reopen": "open", "close": "closed"}
STATES: dict[StudyState, str] = {
    "open": "Raters can join and carry on.",
    "paused": "Raters can save the item on their screen, and then wait with their place kept.",
    "closed": "Raters can save the item on their screen, and then finish with what they have done.",
}
_ITS_PHOTOS = "select id from study_photos where study_id = :study"
# Each table comes before those that it refers to. A rater's work goes with the rater.
_ROWS_OF_A_STUDY = {
    **dict.fromkeys(("raters", "erased_raters", "coverage", "items"), "study_id = :study"),
    **dict.fromkeys(
        ("captions", "pictures"),
        f"view_id in (select id from views where photo_id in ({_ITS_PHOTOS}))",
    ),
    "views": f"photo_id in ({_ITS_PHOTOS})",
    **dict.fromkeys(("study_photos", "systems", "study_changes"), "study_id = :study"),
    "study_builds": "name in (select name from studies where id = :study)",
    "studies": "id = :study",
}
_UNINDEXED_KEYS = (
    ("answers", "caption_id"),
    ("items", "caption_a"),
    ("items", "caption_b"),
    ("assignments", "photo_id"),
    ("assignments", "view_id"),
)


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
        settings = _change_settings(db, study, raters_per_item=raters_per_item)
        old, new = study.settings.raters_per_item, settings.raters_per_item
        if old != new:
            log_change(db, study, "quota", f"changed the quota from {old} to {new} raters")
    return f"Raters for each item of {study.name}: {new}. {reopening_hint(study)}".strip()


def set_codes(
    database: SqliteFile, name: str, completion_code: str | None, no_consent_code: str | None
) -> str:
    """Add or correct Prolific's codes, and say what they are. None keeps one, and "" removes it."""
    given = {"completion_code": completion_code, "no_consent_code": no_consent_code}
    changes = {key: code.strip() or None for key, code in given.items() if code is not None}
    with database.writing() as db:
        settings = _change_settings(db, find_study(db, name), **changes)
    return (
        f"Completion code: {settings.completion_code or 'none'}. "
        f"Code for no consent: {settings.no_consent_code or 'none'}."
    )


def count_judgements(database: SqliteFile, name: str) -> int:
    """How many judgements deleting the study would erase, with those of excluded raters."""
    with database.reading() as db:
        return _judgements(db, find_study(db, name))


def delete_study(database: SqliteFile, name: str, with_answers: bool = False) -> str:
    """Erase a study and all that it holds. Its name can then be used again."""
    with database.erasing() as db:
        study = find_study(db, name)
        judgements = counted(count := _judgements(db, study), "judgement")
        if count and not with_answers:
            raise QacapError(f"{study.name} has {judgements}. Add --force to erase them too.")
        # Without these, SQLite reads a whole table to check each row that is deleted.
        for table, column in _UNINDEXED_KEYS:
            db.execute(f"create index deleting_{column} on {table} ({column})")
        for table, its_rows in _ROWS_OF_A_STUDY.items():
            db.execute(f"delete from {table} where {its_rows}", {"study": study.id})
        for _, column in _UNINDEXED_KEYS:
            db.execute(f"drop index deleting_{column}")
    return f"Deleted {study.name}, with its photos and {judgements}."


def reopening_hint(study: Study) -> str:
    """A reminder that extending a study does not open it, or nothing if it is open."""
    return "" if study.state == "open" else f"It is {study.state}: reopen it to get more answers."


def log_change(db: Database, study: Study, action: str, detail: str = "") -> None:
    """`detail` is for the methods paragraph, where it follows "we"."""
    db.execute(
        "insert into study_changes (study_id, changed_at, action, detail) values (?, ?, ?, ?)",
        [study.id, timestamp(), action, detail],
    )


def _change_settings(db: Database, study: Study, **changes: object) -> StudySettings:
    settings = StudySettings.parse(study.settings.model_dump() | changes, "Not changed")
    query = "update studies set settings = ? where id = ?"
    db.execute(query, [settings.model_dump_json(), study.id])
    return settings


def _judgements(db: Database, study: Study) -> int:
    rated = "state = 'rated' and rater_id in (select id from raters where study_id = ?)"
    return db.table("assignments").count_where(rated, [study.id])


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
