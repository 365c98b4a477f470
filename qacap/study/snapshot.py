"""Everything that a study froze and that its raters did, read in one snapshot."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile
from qacap.study.catalogue import Study, find_study
from qacap.study.protocol import Group

WHOLE_ITEM = 0

_ITS_PHOTOS = "select id from study_photos where study_id = ?"
_ITS_VIEWS = f"select id from views where photo_id in ({_ITS_PHOTOS})"
_ITS_RATERS = "select id from raters where study_id = ?"


@dataclass(frozen=True, slots=True)
class System:
    name: str
    fingerprint: str | None


@dataclass(frozen=True, slots=True)
class StudyPhoto:
    id: int
    file: str
    hash: str
    context: str
    references: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class StudyView:
    """`condition` is what was asked for and `noise` what was applied: they differ for `random`."""

    id: int
    photo: StudyPhoto
    condition: str
    noise: str | None
    severity: float | None
    hash: str


@dataclass(frozen=True, slots=True)
class FrozenCaption:
    """`text` is what the system wrote, and `shown` what raters read."""

    id: int
    view: StudyView
    system: str
    text: str
    shown: str
    confidence: float | None


@dataclass(frozen=True, slots=True)
class StudyItem:
    """One caption, or a pair in the order of the study's systems. An `identical` pair is a tie."""

    id: int
    view: StudyView
    a: FrozenCaption
    b: FrozenCaption | None
    identical: bool


@dataclass(frozen=True, slots=True)
class Rater:
    id: int
    hash: str
    group: Group
    consented_at: str
    finished_at: str | None
    checks_passed: int
    checks_failed: int

    @property
    def flagged(self) -> bool:
        return self.checks_failed > 0


class RaterAnswer(NamedTuple):
    """`caption` is None for a question about the whole item.

    A preference is "a", "b", "tie" or "both_bad", where "a" is `item.a` on whichever side it was.
    """

    question: str
    caption: FrozenCaption | None
    value: str | float


@dataclass(frozen=True)
class StoredAnswers:
    """Left as rows until a rating is asked for its own, which a large report never does."""

    rows: list[tuple[int, str, int, str | float]]
    """A rating's id, a question, a caption's id or else `WHOLE_ITEM`, and a value."""
    captions: dict[int, FrozenCaption]

    @cached_property
    def by_rating(self) -> dict[int, list[RaterAnswer]]:
        answers = defaultdict(list)
        for rating, question, caption, value in self.rows:
            answers[rating].append(RaterAnswer(question, self.captions.get(caption), value))
        return answers


class Rating(NamedTuple):
    """One rater's last word on one item. If `swapped`, they saw `item.b` first."""

    id: int
    item: StudyItem
    rater: Rater
    swapped: bool
    saved_at: str
    seconds: float
    changes: int
    stored: StoredAnswers

    @property
    def answers(self) -> list[RaterAnswer]:
        return self.stored.by_rating[self.id]


class Skip(NamedTuple):
    item: StudyItem
    rater: Rater
    saved_at: str
    reason: str


@dataclass(frozen=True)
class Records:
    study: Study
    systems: list[System]
    photos: list[StudyPhoto]
    views: list[StudyView]
    captions: list[FrozenCaption]
    items: list[StudyItem]
    raters: list[Rater]
    ratings: list[Rating]
    answers: StoredAnswers
    skips: list[Skip]

    @property
    def automatic_ties(self) -> list[StudyItem]:
        return [item for item in self.items if item.identical]


def read_records(database: SqliteFile, name: str) -> Records:
    with database.reading() as db:
        study = find_study(db, name)
        systems, photos = _systems(db, study), _photos(db, study)
        views = _views(db, study, photos)
        captions = _captions(db, study, views, systems)
        items, raters = _items(db, study, captions), _raters(db, study)
        answers = _answers(db, study, captions)
        return Records(
            study,
            systems=list(systems.values()),
            photos=list(photos.values()),
            views=list(views.values()),
            captions=list(captions.values()),
            items=list(items.values()),
            raters=list(raters.values()),
            ratings=_ratings(db, study, items, raters, answers),
            answers=answers,
            skips=_skips(db, study, items, raters),
        )


def read_picture(database: SqliteFile, view: StudyView) -> bytes:
    """The JPEG that raters saw."""
    with database.reading() as db:
        return bytes(db.table("pictures").get(view.id)["jpeg"])


def _systems(db: Database, study: Study) -> dict[int, System]:
    query = "select id, name, fingerprint from systems where study_id = ? order by id"
    return {key: System(*rest) for key, *rest in db.execute(query, [study.id])}


def _photos(db: Database, study: Study) -> dict[int, StudyPhoto]:
    query = """select id, file, hash, context, reference_captions
        from study_photos where study_id = ? order by id"""
    return {
        key: StudyPhoto(key, file, pixels, context, tuple(json.loads(references)))
        for key, file, pixels, context, references in db.execute(query, [study.id])
    }


def _views(db: Database, study: Study, photos: dict[int, StudyPhoto]) -> dict[int, StudyView]:
    query = f"""select id, photo_id, condition, noise, severity, hash
        from views where photo_id in ({_ITS_PHOTOS}) order by id"""
    rows = db.execute(query, [study.id])
    return {key: StudyView(key, photos[photo], *rest) for key, photo, *rest in rows}


def _captions(
    db: Database, study: Study, views: dict[int, StudyView], systems: dict[int, System]
) -> dict[int, FrozenCaption]:
    query = f"""select id, view_id, system_id, text, shown, confidence
        from captions where view_id in ({_ITS_VIEWS}) order by id"""
    return {
        key: FrozenCaption(key, views[view], systems[system].name, *rest)
        for key, view, system, *rest in db.execute(query, [study.id])
    }


def _items(db: Database, study: Study, captions: dict[int, FrozenCaption]) -> dict[int, StudyItem]:
    query = "select id, caption_a, caption_b, identical from items where study_id = ? order by id"
    return {
        key: StudyItem(key, captions[a].view, captions[a], captions.get(b), bool(identical))
        for key, a, b, identical in db.execute(query, [study.id])
    }


def _raters(db: Database, study: Study) -> dict[int, Rater]:
    query = """select id, hash, rater_group, consented_at, finished_at,
            count(*) filter (where passed), count(*) filter (where not passed)
        from raters left join checks on rater_id = id where study_id = ? group by id order by id"""
    return {row[0]: Rater(*row) for row in db.execute(query, [study.id])}


def _answers(db: Database, study: Study, captions: dict[int, FrozenCaption]) -> StoredAnswers:
    # A join would go rater by rater, all over the file, and take twice as long.
    query = f"""select assignment_id, question, ifnull(caption_id, {WHOLE_ITEM}), value from answers
        where assignment_id in (select id from assignments where rater_id in ({_ITS_RATERS}))"""
    return StoredAnswers(db.execute(query, [study.id]).fetchall(), captions)


def _ratings(
    db: Database,
    study: Study,
    items: dict[int, StudyItem],
    raters: dict[int, Rater],
    answers: StoredAnswers,
) -> list[Rating]:
    query = f"""select id, item_id, rater_id, swapped, saved_at, seconds, changes
        from assignments where state = 'rated' and rater_id in ({_ITS_RATERS}) order by id"""
    return [
        Rating(key, items[item], raters[rater], bool(swapped), saved_at, seconds, changes, answers)
        for key, item, rater, swapped, saved_at, seconds, changes in db.execute(query, [study.id])
    ]


def _skips(
    db: Database, study: Study, items: dict[int, StudyItem], raters: dict[int, Rater]
) -> list[Skip]:
    query = f"""select item_id, rater_id, saved_at, skip_reason
        from assignments where state = 'skipped' and rater_id in ({_ITS_RATERS}) order by id"""
    rows = db.execute(query, [study.id])
    return [Skip(items[item], raters[rater], *rest) for item, rater, *rest in rows]
