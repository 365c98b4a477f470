"""How many photos, raters and judgements a study needs, and what they cost.

Answers about one caption are alike, and so are one rater's answers about one system. A *likeness*
is the correlation of two such answers. The plan works out the interval that the report will give
(see `statistics/jackknife.py`), and finds the fewest photos at which it shows the effect.
"""

import json
import math
import os
from bisect import bisect_left
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import nctdtr, ndtri, stdtrit

from qacap.errors import QacapError, SettingError
from qacap.metrics.intervals import Floats
from qacap.metrics.ngrams import Integers
from qacap.settings import Settings
from qacap.study.creation.request import MAX_VIEWS
from qacap.study.design import MAX_QUOTA, StudySettings
from qacap.study.protocol import DEFAULT, Protocol, read_protocol
from qacap.study.snapshot import Records
from qacap.study.statistics.arrays import Answers, as_arrays
from qacap.study.statistics.jackknife import (
    FEWEST_PHOTOS,
    FEWEST_RATERS,
    count_distinct,
    paired,
    renumber,
)
from qacap.study.statistics.measure_results import POWER
from qacap.study.statistics.measures import NEGLIGIBLE, Measure, measures_of
from qacap.study.wording import counted

VERSION = 1
PHOTO_LIKENESS, RATER_LIKENESS = 0.3, 0.02
HOURLY_PAY = 9.0

_PROTOCOL_WITH_A_SCALE = "thumb"
_SITTING_SECONDS, _SECONDS_TO_JOIN = 600, 120
_SECONDS_TO_READ, _SECONDS_TO_ANSWER = 4, 3
_SLOW_ANSWERS = {"multiple_choice": 6, "wrong_words": 6, "correction": 20, "comment": 0}
# With fewer, the raters' variance is so little known that the interval grows.
_RATERS_TO_SHARE_THE_WORK = 20
_RATERS_TO_MEASURE_LIKENESS = 10
_MOST_PHOTOS = 10**7


class Effect(Settings):
    """How far the first system is ahead: its win rate, or its mean less another's."""

    win_rate: float | None = Field(default=None, gt=0, lt=1)
    difference: float | None = None
    question: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.win_rate is not None and self.difference is not None:
            raise ValueError("give a win rate or a difference, not both")
        return self

    @property
    def gap(self) -> float | None:
        """How far it is from no effect."""
        return self.difference if self.win_rate is None else self.win_rate - 0.5

    def measure_in(self, protocol: Protocol) -> Measure:
        """The named measure, or else the protocol's first that such an effect can be on."""
        own = protocol.questions_for(protocol.main_group)
        others = {each.id for each in protocol.questions if each not in own}
        asked = [
            each
            for each in measures_of(protocol)
            if each.kind != "category" and each.question not in others
        ]
        if self.question and self.question not in (known := [each.id for each in asked]):
            raise SettingError(
                f"The protocol has no {self.question!r}. It has: {', '.join(known)}."
            )
        for each in asked:
            is_chosen = each.id == self.question if self.question else each.is_ordered
            is_vote = each.kind == "preference"
            if is_chosen and (self.gap is None or is_vote == (self.win_rate is not None)):
                span = each.bounds[1] - each.bounds[0]
                if abs(self.gap or 0) >= span:
                    raise SettingError(f"A difference in {each.id} must be less than {span:g}.")
                return each
        if self.win_rate is not None:
            raise SettingError("A win rate needs a preference question. Give a difference instead.")
        raise SettingError(
            "A difference needs a scale or a rate. Give a win rate instead, or name the question."
        )


class PlanRequest(Effect):
    """What a researcher knows. What they leave out comes from the pilot, or else is assumed."""

    systems: int | None = Field(default=None, ge=2, le=20)
    power: float = Field(default=POWER, ge=0.5, le=0.99)
    raters_per_item: int | None = Field(default=None, ge=1, le=MAX_QUOTA)
    items_per_rater: int | None = Field(default=None, ge=1, le=100_000)
    spread: float | None = Field(default=None, gt=0, le=10**6)
    photo_likeness: float | None = Field(default=None, ge=0, le=1)
    rater_likeness: float | None = Field(default=None, ge=0, le=1)
    independent: bool = False
    seconds_per_item: float | None = Field(default=None, gt=0, le=3600)
    hourly_pay: float = Field(default=HOURLY_PAY, ge=0, le=10**6)


@dataclass(frozen=True)
class Assumptions:
    """All that a plan rests on."""

    question: str
    is_vote: bool
    gap: float
    """The win rate less a half, or the difference."""
    spread: float
    """The standard deviation of one answer."""
    seconds_per_item: float
    systems: int = 2
    raters_per_item: int = StudySettings().raters_per_item
    photo_likeness: float = PHOTO_LIKENESS
    rater_likeness: float = RATER_LIKENESS
    identical_pairs: float = 0
    """The share of pairs that tie without a vote."""
    pilot: str | None = None


@dataclass(frozen=True)
class Plan:
    """The size of a study. `qacap study plan --json` prints these fields."""

    photos: int
    raters: int
    judgements: int
    items_per_rater: int
    minutes: int
    """Of all the raters together."""
    cost: float
    hourly_pay: float
    power: float
    independent_judgements: int
    """What a textbook gives for one comparison, if no two answers are alike."""
    assumptions: Assumptions
    format_version: int = VERSION

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    def as_text(self) -> str:
        sizes = (f"{name + ':':<12}{size}" for name, size in self.sizes.items())
        return "\n".join([self.aim, "", *sizes, "", *self.notes])

    @property
    def aim(self) -> str:
        given = self.assumptions
        effect = f"a win rate of {0.5 + given.gap:.1%}"
        effect = effect if given.is_vote else f"a difference of {given.gap:.3g}"
        pairs = f", between any two of {given.systems} systems" if given.systems > 2 else ""
        return f"This study shows {effect} in {given.question}{pairs}, with {self.power:.0%} power."

    @property
    def sizes(self) -> dict[str, str]:
        quota = counted(self.assumptions.raters_per_item, "rater")
        return {
            "Photos": f"{self.photos:,}, counting each noise",
            "Raters": f"{self.raters:,}, with {counted(self.items_per_rater, 'item')} each",
            "Judgements": f"{self.judgements:,}, from {quota} for each item",
            "Minutes": f"{self.minutes:,}, or {self.minutes / self.raters:.0f} for each rater",
            "Cost": f"{self.cost:,.2f} at {self.hourly_pay:,.2f} an hour, before any fees",
        }

    @property
    def notes(self) -> list[str]:
        given = self.assumptions
        source = f"With the pilot {given.pilot}, it takes" if given.pilot else "It assumes"
        notes = [
            f"{source} a spread of {given.spread:.2g}, a photo likeness of "
            f"{given.photo_likeness:.2f}, a rater likeness of {given.rater_likeness:.2f} and "
            f"{given.seconds_per_item:.0f} seconds an item.",
            f"If no two answers were alike, one comparison would need "
            f"{counted(self.independent_judgements, 'judgement')}.",
            f"Create it with --limit {self.photos} --raters-per-item {given.raters_per_item} "
            f"--items-per-rater {self.items_per_rater}.",
        ]
        if given.pilot:
            notes.append("A gap seen in a pilot is uncertain: plan for the least that matters too.")
        if self.photos > MAX_VIEWS:
            notes.append(f"That is more than the {MAX_VIEWS:,} photos that one study can hold.")
        return notes


def plan_study(
    request: PlanRequest,
    protocol_name: str | os.PathLike[str] | None = None,
    pilot: Records | None = None,
) -> Plan:
    """The smallest study that reaches the power, for each comparison of two systems."""
    if pilot and protocol_name:
        raise SettingError("A pilot brings its own protocol, so name no other.")
    usual = DEFAULT if request.difference is None else _PROTOCOL_WITH_A_SCALE
    protocol = pilot.study.protocol if pilot else read_protocol(protocol_name or usual)
    given = _assumptions(protocol, request, pilot)
    most_items = 1 if request.independent else request.items_per_rater

    def size(photos: int) -> _Size:
        return _Size(given, protocol.compares_pairs, photos, most_items)

    sizes = range(FEWEST_PHOTOS, _MOST_PHOTOS)
    enough = bisect_left(sizes, True, key=lambda photos: size(photos).power() >= request.power)
    if enough == len(sizes):
        raise SettingError("No study could show so small an effect. Give a larger one.")
    found = size(sizes[enough])
    seconds = found.judgements * given.seconds_per_item + found.raters * _SECONDS_TO_JOIN
    return Plan(
        found.photos,
        found.raters,
        found.judgements,
        items_per_rater=math.ceil(found.judgements / found.raters),
        minutes=math.ceil(seconds / 60),
        cost=round(seconds / 3600 * request.hourly_pay, 2),
        hourly_pay=request.hourly_pay,
        power=round(found.power(), 3),
        independent_judgements=_textbook_size(given, request.power),
        assumptions=given,
    )


def seconds_per_item(protocol: Protocol) -> float:
    """A guess at the time to read an item and answer its questions."""
    captions = 2 if protocol.compares_pairs else 1
    return _SECONDS_TO_READ * (captions + 1) + sum(
        _SLOW_ANSWERS.get(each.kind, _SECONDS_TO_ANSWER) * (captions if each.per_caption else 1)
        for each in protocol.questions_for(protocol.main_group)
    )


class _Size:
    """A study of so many photos."""

    def __init__(
        self, given: Assumptions, in_pairs: bool, photos: int, most_items: int | None
    ) -> None:
        self._given, self.photos, quota = given, photos, given.raters_per_item
        self._judged_photos = photos * (1 - given.identical_pairs)
        items_a_photo = math.comb(given.systems, 2) if in_pairs else given.systems
        self.judgements = math.ceil(self._judged_photos * items_a_photo) * quota
        # A caption is rated once in each of its pairs.
        times = given.systems - 1 if in_pairs and not given.is_vote else 1
        self._answers = self._judged_photos * quota * times
        fewest = FEWEST_RATERS if most_items else min(_RATERS_TO_SHARE_THE_WORK, self.judgements)
        most_items = most_items or max(int(_SITTING_SECONDS / given.seconds_per_item), 1)
        self.raters = max(math.ceil(self.judgements / most_items), quota, fewest)

    def power(self) -> float:
        """The chance that the report's 95% interval leaves out "no effect"."""
        given = self._given
        if self._judged_photos < FEWEST_PHOTOS:
            return 0
        # The variances of a mean, in units of one answer's, as the jackknife will find them.
        single = 1 / self._answers
        by_photo = single + given.photo_likeness * (1 / self._judged_photos - single)
        by_rater = single + given.rater_likeness * max(1 / self.raters - single, 0)
        both = by_photo + by_rater - single
        freedom = both**2 / (
            by_photo**2 / (self._judged_photos - 1) + by_rater**2 / (self.raters - 1)
        )
        error = given.spread * math.sqrt(both * (1 if given.is_vote else 2))
        needed = stdtrit(freedom, 0.975) * _wilson_factor(given)
        # SciPy's tail is not a number where the power is all but certain.
        shift = min(given.gap / (1 - given.identical_pairs) / error, needed + 5)
        return float(1 - nctdtr(freedom, shift, needed))


def _wilson_factor(given: Assumptions) -> float:
    """Wilson's interval judges a win rate by the spread that it would have at a half."""
    return 1 / math.sqrt(1 - 4 * given.gap**2) if given.is_vote else 1


def _textbook_size(given: Assumptions, power: float) -> int:
    errors = float(ndtri(0.975) * _wilson_factor(given) + ndtri(power))
    asked = 1 - given.identical_pairs
    return math.ceil((1 if given.is_vote else 4) * (errors * given.spread * asked / given.gap) ** 2)


def _assumptions(protocol: Protocol, request: PlanRequest, pilot: Records | None) -> Assumptions:
    if request.gap is None and pilot is None:
        raise SettingError("Give a win rate, a difference or a pilot study.")
    if request.gap == 0:
        raise SettingError(
            "No study can show an effect of zero, which a win rate of 0.5 is too. Give the "
            "smallest effect that would matter."
        )
    measure, gap = request.measure_in(protocol), abs(request.gap or 0)
    # A quarter of a scale, or the most that a rate or a vote can have.
    spread = measure.negligible / NEGLIGIBLE / 4 if measure.kind == "scale" else 0.5
    if is_vote := measure.kind == "preference":
        spread = math.sqrt(0.25 - gap**2)
    given = Assumptions(measure.id, is_vote, gap, spread, seconds_per_item(protocol))
    if pilot:
        given = _measured(given, measure, pilot)
    chosen = request.model_dump(include=set(vars(given)) - {"question"}, exclude_none=True)
    if request.independent:
        chosen |= {"raters_per_item": 1, "photo_likeness": 0, "rater_likeness": 0}
    given = replace(given, **chosen)
    if given.photo_likeness + given.rater_likeness > 1:
        raise SettingError("The likenesses of photos and of raters cannot add up to more than 1.")
    return given


def _measured(given: Assumptions, measure: Measure, pilot: Records) -> Assumptions:
    """What the pilot's raters did, less those who failed an attention check."""
    arrays, study = as_arrays(pilot), pilot.study
    answers = arrays.answers[measure.id, study.protocol.main_group]
    answers = answers.where(~answers.flagged)
    photos, raters = count_distinct(answers.photos), count_distinct(answers.raters)
    if len(pilot.systems) < 2 or photos < FEWEST_PHOTOS or raters < FEWEST_RATERS:
        raise QacapError(
            f"A pilot needs 2 systems, {FEWEST_PHOTOS} rated photos and {FEWEST_RATERS} raters, "
            f"and {study.name} has {len(pilot.systems)}, {photos} and {raters}."
        )
    values = answers.points if given.is_vote else answers.values
    identical = float(arrays.items.identical.mean()) if given.is_vote else 0
    gap = given.gap or _gap_of_best_two(answers, values, measure) * (1 - identical)
    variance, by_photo, by_rater = _covariances(answers, values)
    if not variance > 1e-12:
        raise QacapError(f"The answers of {study.name} do not vary, so it cannot size a study.")
    if gap < 1e-9 or (given.is_vote and gap >= (1 - identical) / 2):
        raise QacapError(
            f"The best two systems of {study.name} are level, or one never lost. Give the smallest "
            "effect that would matter, too."
        )
    rater_likeness = max(by_rater / variance, 0) if math.isfinite(by_rater) else RATER_LIKENESS
    if raters < _RATERS_TO_MEASURE_LIKENESS:
        rater_likeness = max(rater_likeness, RATER_LIKENESS)
    photo_likeness = max(by_photo / variance, 0) if math.isfinite(by_photo) else PHOTO_LIKENESS
    return replace(
        given,
        gap=gap,
        spread=math.sqrt(variance),
        seconds_per_item=max(float(np.median([each.seconds for each in pilot.ratings])), 1),
        systems=len(pilot.systems),
        raters_per_item=study.settings.raters_per_item,
        photo_likeness=min(photo_likeness, max(1 - rater_likeness, 0)),
        rater_likeness=min(rater_likeness, 1),
        identical_pairs=identical,
        pilot=study.name,
    )


def _gap_of_best_two(answers: Answers, values: Floats, measure: Measure) -> float:
    if measure.kind != "preference":
        means = sorted(
            values[answers.systems == each].mean() for each in np.unique(answers.systems)
        )
        best = means[:2] if measure.lower_is_better else means[-2:]
        return float(best[-1] - best[0])
    systems, points = np.append(answers.systems, answers.rivals), np.append(values, 1 - values)
    first, second = sorted(np.unique(systems), key=lambda each: points[systems == each].mean())[-2:]
    theirs = np.isin(answers.systems, [first, second]) & np.isin(answers.rivals, [first, second])
    return abs(float(values[theirs].mean()) - 0.5) if theirs.any() else 0


def _covariances(answers: Answers, values: Floats) -> tuple[float, float, float]:
    """One answer's variance, and the parts of it that a photo's and a rater's answers share.

    What all of a photo's captions share leaves a difference between systems, and so does most of a
    rater's leniency. A part is not a number if no two answers could share it.
    """
    # One value for each rater and caption, though there may be one for every word.
    judgement, sizes = renumber(paired(answers.judged, answers.raters))
    first = np.unique(judgement, return_index=True)[1]
    answers, values = answers.take(first), np.bincount(judgement, values) / sizes
    is_vote = bool((answers.captions != answers.rival_captions).all())
    compared, sizes = renumber(paired(answers.systems, answers.rivals * is_vote))
    residuals = values - (np.bincount(compared, values) / sizes)[compared]

    def products(groups: Integers) -> Floats:
        """The sum of the products of any two answers in a group, and their number."""
        groups, counts = renumber(groups)
        total = (np.bincount(groups, residuals) ** 2).sum() - (residuals**2).sum()
        return np.array([total, (counts * (counts - 1)).sum()])

    def parts(groups: Integers) -> tuple[float, float]:
        within = products(paired(groups, compared))
        across = products(groups) - within
        common = 0 if is_vote or not across[1] else across[0] / across[1]
        return (within[0] / within[1] - common if within[1] else math.nan), common

    by_photo, common_to_photo = parts(paired(answers.photos, answers.conditions))
    by_rater, _ = parts(answers.raters)
    return float(residuals.var() - common_to_photo), float(by_photo), float(by_rater)
