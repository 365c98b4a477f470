"""Everything that a study froze and that its raters did, read in one snapshot."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import filterfalse
from typing import Literal, NamedTuple

from sqlite_utils import Database

from qacap.database.sqlite_file import SqliteFile
from qacap.study.catalogue import Study, find_study
from qacap.study.protocol import Group
from qacap.study.rating.assignment import EXCLUSIONS, Exclusion, idle_raters

WHOLE_ITEM = 0
Omission = Exclusion | Literal["changed_group"]
"""Why the report leaves out something that a rater did."""
OMISSIONS: dict[Omission, str] = {
    **dict[Omission, str](EXCLUSIONS.items()),
    "changed_group": "changed group",
}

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
    question: str
    right_answer: str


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
    raw_confidence: float | None
    photo_match: float | None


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
    """A person in one study. Their raw ID is not here, so no report or export can hold it."""

    id: int
    hash: str
    group: Group
    consented_at: str
    finished_at: str | None
    checks_passed: int
    checks_failed: int
    exclusion: Exclusion | None
    exclusion_note: str
    stopped_early: bool
    submission_end: Exclusion | None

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
    group: Group
    swapped: bool
    saved_at: str
    seconds: float
    changes: int
    stored: StoredAnswers

    @property
    def answers(self) -> list[RaterAnswer]:
        return self.stored.by_rating.get(self.id, [])


class Skip(NamedTuple):
    item: StudyItem
    rater: Rater
    group: Group
    saved_at: str
    reason: str


class StudyChange(NamedTuple):
    """Something that the operator did to the running study."""

    changed_at: str
    action: str
    detail: str


@dataclass(frozen=True)
class Judge:
    """A model that has answered some of the items, each pair both ways round."""

    name: str
    model: str
    ratings: list[Rating]


@dataclass(frozen=True)
class Records:
    """A study and its answers. `ratings` and `skips` are those that the report uses."""

    study: Study
    systems: list[System]
    photos: list[StudyPhoto]
    views: list[StudyView]
    captions: list[FrozenCaption]
    items: list[StudyItem]
    raters: Sequence[Rater] = ()
    ratings: Sequence[Rating] = ()
    answers: StoredAnswers = field(default_factory=lambda: StoredAnswers([], {}))
    skips: Sequence[Skip] = ()
    omitted_ratings: Sequence[Rating] = ()
    omitted_skips: Sequence[Skip] = ()
    changes: Sequence[StudyChange] = ()
    erased_raters: int = 0
    judges: Sequence[Judge] = ()
    simulated: str = ""
    """For a rehearsal, a sentence that says so."""

    def by_judge(self, judge: Judge) -> "Records":
        """The study as if that model were its only rater."""
        rater, answers = judge.ratings[0].rater, judge.ratings[0].stored
        return replace(
            self, raters=[rater], ratings=judge.ratings, answers=answers, omitted_ratings=[]
        )

    @property
    def automatic_ties(self) -> list[StudyItem]:
        return [item for item in self.items if item.identical]


def omission(work: Rating | Skip) -> Omission | None:
    """Why the report leaves out a rating or skip, or None if it is used."""
    return work.rater.exclusion or (None if work.group == work.rater.group else "changed_group")


def read_materials(database: SqliteFile, name: str) -> Records:
    """Read what a study froze, as if nobody had rated it."""
    with database.reading() as db:
        return _materials(db, find_study(db, name))


def read_records(database: SqliteFile, name: str, with_answers: bool = True) -> Records:
    """Read a whole study. Counting needs no answers, and is much quicker without them."""
    with database.reading() as db:
        frozen = _materials(db, study := find_study(db, name))
        captions = {each.id: each for each in frozen.captions}
        items, raters = {each.id: each for each in frozen.items}, _raters(db, study)
        answers = StoredAnswers(_answer_rows(db, study) if with_answers else [], captions)
        ratings = _ratings(db, study, items, raters, answers)
        skips = _skips(db, study, items, raters)
        return replace(
            frozen,
            raters=list(raters.values()),
            ratings=list(filterfalse(omission, ratings)),
            answers=answers,
            skips=list(filterfalse(omission, skips)),
            omitted_ratings=list(filter(omission, ratings)),
            omitted_skips=list(filter(omission, skips)),
            changes=_changes(db, study),
            erased_raters=db.table("erased_raters").count_where("study_id = ?", [study.id]),
            judges=_judges(db, study, items, captions),
        )


def read_picture(database: SqliteFile, view: StudyView) -> bytes:
    """The JPEG that raters saw."""
    with database.reading() as db:
        return bytes(db.table("pictures").get(view.id)["jpeg"])


def _materials(db: Database, study: Study) -> Records:
    systems, photos = _systems(db, study), _photos(db, study)
    views = _views(db, study, photos)
    captions = _captions(db, study, views, systems)
    return Records(
        study,
        systems=list(systems.values()),
        photos=list(photos.values()),
        views=list(views.values()),
        captions=list(captions.values()),
        items=_items(db, study, captions),
    )


def _systems(db: Database, study: Study) -> dict[int, System]:
    query = "select id, name, fingerprint from systems where study_id = ? order by id"
    return {key: System(*rest) for key, *rest in db.execute(query, [study.id])}


def _photos(db: Database, study: Study) -> dict[int, StudyPhoto]:
    query = """select id, file, hash, context, reference_captions, question, right_answer
        from study_photos where study_id = ? order by id"""
    return {
        key: StudyPhoto(key, file, pixels, context, tuple(json.loads(references)), *asked)
        for key, file, pixels, context, references, *asked in db.execute(query, [study.id])
    }


def _views(db: Database, study: Study, photos: dict[int, StudyPhoto]) -> dict[int, StudyView]:
    query = f"""select id, photo_id, condition, noise, severity, hash
        from views where photo_id in ({_ITS_PHOTOS}) order by id"""
    rows = db.execute(query, [study.id])
    return {key: StudyView(key, photos[photo], *rest) for key, photo, *rest in rows}


def _captions(
    db: Database, study: Study, views: dict[int, StudyView], systems: dict[int, System]
) -> dict[int, FrozenCaption]:
    query = f"""select id, view_id, system_id, text, shown, confidence, raw_confidence,
            photo_match
        from captions where view_id in ({_ITS_VIEWS}) order by id"""
    return {
        key: FrozenCaption(key, views[view], systems[system].name, *rest)
        for key, view, system, *rest in db.execute(query, [study.id])
    }


def _items(db: Database, study: Study, captions: dict[int, FrozenCaption]) -> list[StudyItem]:
    query = "select id, caption_a, caption_b, identical from items where study_id = ? order by id"
    return [
        StudyItem(key, captions[a].view, captions[a], captions.get(b), bool(identical))
        for key, a, b, identical in db.execute(query, [study.id])
    ]


def _raters(db: Database, study: Study) -> dict[int, Rater]:
    query = """select id, hash, rater_group, consented_at, finished_at,
            count(*) filter (where passed), count(*) filter (where not passed),
            exclusion, exclusion_note, stopped_early, submission_end
        from raters left join checks on rater_id = id where study_id = ? group by id order by id"""
    raters = {row[0]: Rater(*row) for row in db.execute(query, [study.id])}
    # The database marks these only when the next rater asks for an item.
    return raters | {key: replace(raters[key], exclusion="idle") for key in idle_raters(db, study)}


def _answer_rows(db: Database, study: Study) -> list[tuple[int, str, int, str | float]]:
    # A join would go rater by rater, all over the file, and take twice as long.
    query = f"""select assignment_id, question, ifnull(caption_id, {WHOLE_ITEM}), value from answers
        where assignment_id in (select id from assignments where rater_id in ({_ITS_RATERS}))"""
    return db.execute(query, [study.id]).fetchall()


def _changes(db: Database, study: Study) -> list[StudyChange]:
    query = "select changed_at, action, detail from study_changes where study_id = ? order by id"
    return [StudyChange(*row) for row in db.execute(query, [study.id])]


def _ratings(
    db: Database,
    study: Study,
    items: dict[int, StudyItem],
    raters: dict[int, Rater],
    answers: StoredAnswers,
) -> list[Rating]:
    query = f"""select id, item_id, rater_id, rater_group, swapped, saved_at, seconds, changes
        from assignments where state = 'rated' and rater_id in ({_ITS_RATERS}) order by id"""
    rows = db.execute(query, [study.id])
    return [
        Rating(key, items[item], raters[rater], group, bool(swapped), at, seconds, changes, answers)
        for key, item, rater, group, swapped, at, seconds, changes in rows
    ]


def _judges(
    db: Database, study: Study, items: dict[int, StudyItem], captions: dict[int, FrozenCaption]
) -> list[Judge]:
    query = """select judge_ratings.id, judge, model, item_id, swapped, saved_at, answers
        from items join judge_ratings on item_id = items.id where study_id = ? order by 1"""
    judges: dict[str, Judge] = {}
    stored: dict[str, StoredAnswers] = defaultdict(lambda: StoredAnswers([], captions))
    group = study.protocol.main_group
    nobody = Rater(0, "", group, "", None, 0, 0, None, "", False, None)
    for key, name, model, item, swapped, saved_at, answers in db.execute(query, [study.id]):
        stored[name].rows.extend((key, *answer) for answer in json.loads(answers))
        rating = Rating(
            key, items[item], nobody, group, bool(swapped), saved_at, 0, 0, stored[name]
        )
        judges.setdefault(name, Judge(name, model, [])).ratings.append(rating)
    return list(judges.values())


def _skips(
    db: Database, study: Study, items: dict[int, StudyItem], raters: dict[int, Rater]
) -> list[Skip]:
    query = f"""select item_id, rater_id, rater_group, saved_at, skip_reason
        from assignments where state = 'skipped' and rater_id in ({_ITS_RATERS}) order by id"""
    rows = db.execute(query, [study.id])
    return [Skip(items[item], raters[rater], *rest) for item, rater, *rest in rows]
