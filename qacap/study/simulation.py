"""A rehearsal: simulated raters go through a copy of a study, which is then thrown away."""

import math
import random
import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from qacap.caption import Caption
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import SettingError
from qacap.photos.noise import MAX_SEED
from qacap.study.catalogue import Study
from qacap.study.creation.freeze import freeze
from qacap.study.design import Design, DraftView
from qacap.study.planning import PHOTO_LIKENESS, RATER_LIKENESS, Effect, seconds_per_item
from qacap.study.protocol import NONE, Group
from qacap.study.rating.fields import AnswerField
from qacap.study.rating.session import RaterSession
from qacap.study.rating.steps import CheckStep, Step, Task
from qacap.study.snapshot import FrozenCaption, Records, StudyItem, read_records

MAX_JUDGEMENTS = 30_000


class Rehearsal(Effect):
    """Who takes part, and how far the first system is ahead. By default all are equally good."""

    raters: int = Field(ge=1, le=5000)
    screen_readers: int = Field(default=0, ge=0)
    seed: int = Field(default=0, ge=0, le=MAX_SEED)


def rehearse(real: Records, rehearsal: Rehearsal) -> Records:
    """What the study would hold if these raters, and no others, came to it all at once."""
    study = real.study
    crowd = _Crowd(real, rehearsal)
    groups = _groups(study, rehearsal)
    wanted = len(real.items) * study.settings.raters_per_item * len(set(groups))
    if (judgements := min(wanted, len(groups) * study.most_items)) > MAX_JUDGEMENTS:
        raise SettingError(
            f"That is up to {judgements:,} judgements, and a rehearsal's limit is "
            f"{MAX_JUDGEMENTS:,}. Give fewer raters, or rehearse a smaller study."
        )
    with (
        tempfile.TemporaryDirectory(prefix="qacap-") as scratch,
        closing(SqliteFile(Path(scratch, "simulated.db"), linger_seconds=60)) as copy,
    ):
        freeze(copy, _design_of(real, Path(scratch, "no picture")))
        blank = read_records(copy, study.name)
        items = {item.id: item for item in blank.items}
        at_work = [crowd.rate(copy, blank.study, items, *rater) for rater in enumerate(groups)]
        while at_work := [rater for rater in at_work if next(rater, None)]:
            pass
        with copy.writing() as db:
            db.execute("update assignments set seconds = ?", [seconds_per_item(study.protocol)])
        return replace(read_records(copy, study.name), simulated=crowd.description)


def _groups(study: Study, rehearsal: Rehearsal) -> list[Group]:
    listeners, others = rehearsal.screen_readers, rehearsal.raters - rehearsal.screen_readers
    if others < 0:
        raise SettingError("There cannot be more screen-reader users than raters.")
    if listeners and not study.protocol.questions_for("screen_reader"):
        raise SettingError("This study has no question for screen-reader users.")
    groups: list[Group] = [study.protocol.main_group, "screen_reader"]
    return groups[:1] * others + groups[1:] * listeners


def _design_of(real: Records, picture: Path) -> Design:
    """The study without its pictures and its raters."""
    picture.touch()
    captions: dict[int, dict[str, Caption]] = defaultdict(dict)
    matches: dict[int, dict[str, float | None]] = defaultdict(dict)
    for each in real.captions:
        matches[each.view.id][each.system] = each.photo_match
        captions[each.view.id][each.system] = Caption(each.text, each.confidence)
    views = [
        DraftView(
            view.photo.file,
            view.photo.hash,
            view.hash,
            picture,
            captions[view.id],
            view.condition,
            context=view.photo.context,
            references=view.photo.references,
            question=view.photo.question,
            right_answer=view.photo.right_answer,
            photo_matches=matches[view.id],
        )
        for view in real.views
    ]
    # No simulated rater may lose their place to a slow machine.
    settings = real.study.settings.model_copy(update={"lease_minutes": 24 * 60})
    return Design(real.study.name, real.study.protocol, settings, views)


class _Crowd:
    """Raters whose answers are random, but as alike as a plan assumes."""

    def __init__(self, real: Records, rehearsal: Rehearsal) -> None:
        self._random = random.Random(rehearsal.seed)
        self._shared: dict[Hashable, float] = defaultdict(self._random.random)
        self._first, self._lead = real.systems[0].name, 0.0
        truth = "all systems are equally good"
        if rehearsal.gap is not None:
            measure = rehearsal.measure_in(real.study.protocol)
            if measure.kind == "preference":
                self._lead = _lead_in_votes(real, rehearsal.gap)
            else:
                self._lead = rehearsal.gap / 2 / (measure.bounds[1] - measure.bounds[0])
            size = f"has a win rate of {0.5 + rehearsal.gap:.1%}"
            size = size if rehearsal.win_rate else f"is better by about {rehearsal.gap:g}"
            truth = f"{self._first} {size} in {measure.id}"
        self.description = (
            f"Simulated: no person gave these answers. They were drawn at random, as if {truth}."
        )

    def rate(
        self, copy: SqliteFile, study: Study, items: dict[int, StudyItem], rater: int, group: Group
    ) -> Iterator[Step]:
        """Take one rater through the study, a step at a time."""
        session = RaterSession(copy, study, f"simulated {rater}")
        step = session.join(group)
        while isinstance(step, Task | CheckStep):
            yield step
            if isinstance(step, CheckStep):
                right = study.protocol.checks[step.number - 1].answer
                step = session.answer_check(step.number, right)
                continue
            with copy.reading() as db:
                query = "select item_id from assignments where token = ?"
                item = items[db.execute(query, [step.token]).fetchone()[0]]
            form: dict[str, str] = {}
            for field in step.fields:
                if field.question.kind == "preference":
                    form |= field.write(self._vote(field, item, step.captions[0], rater))
                elif field.question.per_caption:
                    caption = item.b if item.b and item.a.shown != field.caption else item.a
                    form |= field.write(self._rating(field, caption, rater))
            step = session.answer(step.token, form)

    def _vote(self, field: AnswerField, item: StudyItem, shown_first: str, rater: int) -> str:
        chance = 0.5 + (self._lead if item.a.system == self._first else 0)
        systems = item.a.system, item.b and item.b.system
        a_wins = self._draw(field, item.id, (rater, systems)) < chance
        return "a" if a_wins == (item.a.shown == shown_first) else "b"

    def _rating(self, field: AnswerField, caption: FrozenCaption, rater: int) -> str | float:
        question = field.question
        quality = 0.5 + (self._lead if caption.system == self._first else -self._lead)
        drawn = self._draw(field, caption.id, (rater, caption.system))
        is_good = drawn < quality
        if question.kind == "scale":
            values = sorted(option.value for option in question.options)
            return values[_binomial_quantile(1 - drawn, len(values) - 1, quality)]
        if question.kind == "yes_no":
            return float(is_good != (question.right_if == "no"))
        if question.kind == "correction":
            return caption.shown if is_good else "A simulated correction."
        good = question.right_if or (NONE if field.takes_several else next(iter(field.choices)))
        return good if is_good else self._random.choice([c for c in field.choices if c != good])

    def _draw(self, field: AnswerField, judged: int, taste: Hashable) -> float:
        """From 0 to 1. Two answers share a draw as often as their likeness says."""
        source, by_photo = self._random.random(), math.sqrt(PHOTO_LIKENESS)
        if source < by_photo:
            return self._shared[field.question.id, judged]
        if source < by_photo + math.sqrt(RATER_LIKENESS):
            return self._shared[field.question.id, taste]
        return self._random.random()


def _lead_in_votes(real: Records, gap: float) -> float:
    """Identical pairs tie without a vote, so the votes must lean further than the win rate."""
    own = [item for item in real.items if item.a.system == real.systems[0].name]
    voted = sum(not item.identical for item in own) / len(own) if own else 1
    if abs(gap) >= voted / 2:
        raise SettingError(
            f"{1 - voted:.0%} of the first system's pairs are identical and tie, so its win rate "
            f"must be between {0.5 - voted / 2:.3g} and {0.5 + voted / 2:.3g}."
        )
    return gap / voted


def _binomial_quantile(share: float, trials: int, chance: float) -> int:
    for count in range(trials):
        share -= math.comb(trials, count) * chance**count * (1 - chance) ** (trials - count)
        if share < 0:
            return count
    return trials
