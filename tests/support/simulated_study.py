"""Studies with made-up photos and raters, for tests and the benchmark. No person rated them."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, cycle, islice
from typing import NamedTuple

from PIL import Image

from qacap.caption import Caption
from qacap.database.sqlite_file import SqliteFile, timestamp
from qacap.study.catalogue import Study
from qacap.study.creation.freeze import freeze
from qacap.study.design import CLEAN, Design, DraftView, StudySettings
from qacap.study.protocol import NONE, Group, Question, read_protocol
from qacap.study.rating.fields import AnswerField
from qacap.study.snapshot import FrozenCaption, RaterAnswer, Records, StudyItem, read_records

NAME = "simulated"
ITEMS_PER_EARLIER_RATER = 100
_SKILL = {"small": 0.3, "medium": 0.5, "large": 0.55}


class Person(NamedTuple):
    name: str
    group: Group = "sighted"
    flagged: bool = False


class Response(NamedTuple):
    item: StudyItem
    person: Person
    answers: Sequence[RaterAnswer] = ()
    swapped: bool = False
    skip_reason: str | None = None


def freeze_study(
    database: SqliteFile,
    protocol: str,
    photos: Sequence[Mapping[str, Caption]],
    conditions: Sequence[str] = (CLEAN,),
    references: Sequence[Sequence[str]] = (),
) -> Records:
    """`photos` holds each photo's captions by system. Every photo is one grey square."""
    picture = database.path.with_name("grey.jpg")
    Image.new("RGB", (32, 32), "grey").save(picture)
    views = [
        DraftView(
            f"photo-{number}.jpg",
            f"{number}",
            f"{number}-{condition}",
            picture,
            captions,
            condition,
            references=references[number] if references else (),
        )
        for number, captions in enumerate(photos)
        for condition in conditions
    ]
    settings = StudySettings(completion_code="PAYME")
    freeze(database, Design(NAME, read_protocol(protocol), settings, views))
    return read_records(database, NAME)


def store(database: SqliteFile, study: Study, responses: Iterable[Response]) -> None:
    """In one transaction, where real raters would need one each."""
    now, raters = timestamp(), dict[Person, int]()
    with database.writing() as db:

        def insert(table: str, **row: object) -> int:
            query = f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})"
            return db.conn.execute(query, list(row.values())).lastrowid or 0

        for number, (item, person, answers, swapped, skip_reason) in enumerate(responses, 1):
            group = {"rater_group": person.group}
            if person not in raters:
                who = {"study_id": study.id, "hash": study.rater_hash(person.name), **group}
                raters[person] = insert("raters", consented_at=now, **who)
                check = {"number": 1, "answer": "", "passed": not person.flagged}
                insert("checks", rater_id=raters[person], saved_at=now, **check)
            assignment = insert(
                "assignments",
                token=f"{item.id}-{raters[person]}",
                rater_id=raters[person],
                item_id=item.id,
                photo_id=item.view.photo.id,
                view_id=item.view.id,
                swapped=swapped,
                state="skipped" if skip_reason else "rated",
                skip_reason=skip_reason,
                leased_at=now,
                saved_at=now,
                number=number,
                seconds=8,
                counted=not person.flagged,
                **group,
            )
            db.conn.executemany(
                "insert into answers values (?, ?, ?, ?)",
                [(assignment, name, about and about.id, value) for name, about, value in answers],
            )


def fill(database: SqliteFile, study: Study, judgements: int) -> None:
    """Add this many ties to a pairwise study, spread evenly over its items."""
    items, tie = (
        cycle(read_records(database, study.name).items),
        [RaterAnswer("preference", None, "tie")],
    )
    raters = (Person(f"earlier {at // ITEMS_PER_EARLIER_RATER}") for at in range(judgements))
    store(database, study, (Response(next(items), rater, tie) for rater in raters))


def simulate_study(database: SqliteFile, protocol: str, judgements: int, raters: int) -> None:
    """Three systems and three conditions, with references, both groups and some flagged raters."""
    draw, words = random.Random(0), [f"word{number}" for number in range(2000)]
    scenes = [draw.sample(words, 11) for _ in range(judgements // 40)]

    def describe(scene: Sequence[str], skill: float) -> Caption:
        right = min(max(draw.gauss(skill, 0.2), 0), 1)
        text = " ".join(word if draw.random() < right else draw.choice(words) for word in scene)
        return Caption(text, right)

    records = freeze_study(
        database,
        protocol,
        [{name: describe(scene, skill) for name, skill in _SKILL.items()} for scene in scenes],
        (CLEAN, "motion-blur", "dark"),
        [[describe(scene, 0.7).text for _ in range(5)] for scene in scenes],
    )
    people = [
        Person(f"rater {n}", "screen_reader" if n % 3 == 2 else "sighted", flagged=n % 10 == 1)
        for n in range(raters)
    ]
    people = [each for each in people if records.study.protocol.questions_for(each.group)]
    items = [item for item in records.items if not item.identical]

    def responses() -> Iterator[Response]:
        order = [draw.sample(people, -(-judgements // len(items))) for _ in items]
        for turn in count():
            for item, its_raters in zip(items, order, strict=True):
                questions = records.study.protocol.questions_for(its_raters[turn].group)
                answers = [each for one in questions for each in _answers(one, item, draw)]
                yield Response(item, its_raters[turn], answers, swapped=draw.random() < 0.5)

    store(database, records.study, islice(responses(), judgements))


def _answers(question: Question, item: StudyItem, draw: random.Random) -> Iterator[RaterAnswer]:
    def seems(caption: FrozenCaption) -> float:
        return min(max(draw.gauss(caption.confidence or 0, 0.15), 0), 0.999)

    if question.kind == "preference" and item.b:
        a, b = seems(item.a), seems(item.b)
        winner = "tie" if abs(a - b) < 0.05 else "a" if a > b else "b"
        yield RaterAnswer(question.id, None, "both_bad" if max(a, b) < 0.25 else winner)
    for caption in filter(None, (item.a, item.b)):
        if question.kind == "scale":
            values = sorted(option.value for option in question.options)
            yield RaterAnswer(question.id, caption, values[int(seems(caption) * len(values))])
        elif question.kind == "yes_no":
            yield RaterAnswer(question.id, caption, float(seems(caption) < 0.2))
        elif question.kind == "single_choice":
            choice = question.choices[int((1 - seems(caption)) * 0.999 * len(question.choices))]
            yield RaterAnswer(question.id, caption, choice.id)
        elif question.kind in ("multiple_choice", "wrong_words"):
            boxes = list(AnswerField(question, 0, caption.shown).choices)[:-1]
            ticked = [box for box in boxes if draw.random() > 0.5 + seems(caption)]
            yield RaterAnswer(question.id, caption, " ".join(ticked) or NONE)
