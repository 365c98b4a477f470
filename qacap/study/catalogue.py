"""Finding and listing the studies in a database."""

import hmac
from dataclasses import dataclass

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError
from qacap.study.design import StudySettings
from qacap.study.protocol import Protocol


class UnknownStudyError(QacapError):
    """No study has that name."""


@dataclass(frozen=True)
class Study:
    id: int
    name: str
    created_at: str
    qacap_version: str
    # SHA-256 of the protocol, settings, pixels and captions.
    fingerprint: str
    protocol: Protocol
    settings: StudySettings
    # The most that one rater can be asked.
    most_items: int
    salt: str

    def rater_hash(self, rater_id: str) -> str:
        """Salted, so that one person's answers cannot be linked across studies' exports."""
        return hmac.new(self.salt.encode(), rater_id.strip().encode(), "sha256").hexdigest()[:16]


@dataclass(frozen=True)
class Progress:
    study: Study
    raters: int
    ratings: int
    # Of the items that are asked, those that have their quota in at least one group.
    full_items: int
    items: int


def study_names(db: Database) -> list[str]:
    return [name for (name,) in db.execute("select name from studies order by id desc")]


def find_study(db: Database, name: str) -> Study:
    for row in db.query("select * from studies where name = ?", [name]):
        row["protocol"] = Protocol.model_validate_json(row["protocol"])
        row["settings"] = StudySettings.model_validate_json(row["settings"])
        return Study(**row)
    known = ", ".join(study_names(db)) or "none"
    raise UnknownStudyError(f"There is no study named {name!r}. This database has: {known}.")


def list_progress(database: SqliteFile) -> list[Progress]:
    """Every study, newest first."""
    with database.reading() as db:
        return [_progress(db, find_study(db, name)) for name in study_names(db)]


def _progress(db: Database, study: Study) -> Progress:
    counts = db.execute(
        """with rated as (
            select item_id, count(*) as ratings from assignments
            where state = 'rated' and rater_id in (select id from raters where study_id = :study)
            group by item_id, rater_group
        )
        select
            (select count(*) from raters where study_id = :study),
            (select ifnull(sum(ratings), 0) from rated),
            (select count(distinct item_id) from rated where ratings >= :quota),
            (select count(distinct item_id) from coverage where study_id = :study)""",
        {"study": study.id, "quota": study.settings.raters_per_item},
    ).fetchone()
    return Progress(study, *counts)


def describe(database: SqliteFile, study: Study) -> str:
    """A study's size, in a few sentences for the person who has just created it."""
    with database.reading() as db:
        photos, referenced, systems, items, ties = db.execute(
            """select count(*), count(*) filter (where reference_captions != '[]'),
                (select count(*) from systems where study_id = :study),
                (select count(*) from items where study_id = :study),
                (select count(*) from items where study_id = :study and identical)
            from study_photos where study_id = :study""",
            {"study": study.id},
        ).fetchone()
    return (
        f"Photos: {photos}, of which {referenced} have reference captions. Systems: {systems}. "
        f"Items: {items}, of which {ties} are identical pairs and count as ties. "
        f"Raters for each item: {study.settings.raters_per_item}."
    )
