"""A study's report. The terminal, the page and the exports all show this one object."""

import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass

from qacap.study.catalogue import StudyState
from qacap.study.design import NO_ANSWER
from qacap.study.management.progress import OmittedWork, Participation, omitted_work, participation
from qacap.study.protocol import GROUPS, Group
from qacap.study.reporting.methods import methods_paragraph
from qacap.study.snapshot import Omission, Records
from qacap.study.statistics.arrays import Answers, Arrays, Items, as_arrays
from qacap.study.statistics.measures import Measure, measures_of
from qacap.study.statistics.preferences import preference_results
from qacap.study.statistics.results import MeasureResults, rating_results

VERSION = 1


@dataclass(frozen=True)
class GroupResults:
    everyone: MeasureResults
    without_flagged: MeasureResults | None
    """None unless some, but not all, of the answers are by flagged raters."""
    by_noise: dict[str, MeasureResults]
    """Empty in a study of one condition."""


@dataclass(frozen=True)
class QuestionResults:
    measure: Measure
    groups: dict[Group, GroupResults]
    """Never pooled: the groups may be asked different things, and see different things."""


@dataclass(frozen=True)
class NoAnswers:
    """How many of a system's captions were empty, and how many it had in all."""

    empty: int
    captions: int


@dataclass(frozen=True)
class Report:
    """All of a study's results."""

    format_version: int
    study: str
    fingerprint: str
    title: str
    systems: list[str]
    photos: int
    raters: int
    judgements: int
    automatic_ties: int
    participation: dict[Group, Participation]
    skip_reasons: dict[str, int]
    questions: list[QuestionResults]
    methods: str
    state: StudyState
    raters_per_item: int
    absent_groups: list[Group]
    """Those that the protocol has questions for, but that nobody has come from."""
    omitted: dict[Omission, OmittedWork]
    no_answers: dict[str, NoAnswers]
    """Empty if every system always said something."""

    def as_json(self) -> str:
        return json.dumps(asdict(self), allow_nan=False)


def build_report(records: Records) -> Report:
    """Work out every figure of a study."""
    arrays, asked = as_arrays(records), participation(records)
    groups = {group: each for group, each in asked.items() if each.raters}
    names = [system.name for system in records.systems]

    def of_question(measure: Measure) -> QuestionResults:
        results = {
            group: _group_results(answers, arrays, measure, names)
            for group in GROUPS
            if (answers := arrays.answers[measure.id, group])
        }
        return QuestionResults(measure, results)

    # NumPy lets go of the interpreter's lock, so two questions can be worked out at once.
    with ThreadPoolExecutor(2) as threads:
        every = threads.map(of_question, measures_of(records.study.protocol))
    questions = [each for each in every if each.groups]
    analysed = [(one.measure, each.everyone) for one in questions for each in one.groups.values()]
    return Report(
        VERSION,
        study=records.study.name,
        fingerprint=records.study.fingerprint,
        title=records.study.protocol.title,
        systems=names,
        photos=len(records.photos),
        raters=sum(each.raters for each in groups.values()),
        judgements=len(records.ratings),
        automatic_ties=len(records.automatic_ties),
        participation=groups,
        skip_reasons=dict(Counter(skip.reason for skip in records.skips).most_common()),
        questions=questions,
        methods=methods_paragraph(records, groups, analysed),
        state=records.study.state,
        raters_per_item=records.study.settings.raters_per_item,
        absent_groups=[group for group in asked if group not in groups],
        omitted=omitted_work(records),
        no_answers=_no_answers(records),
    )


def _no_answers(records: Records) -> dict[str, NoAnswers]:
    empty = Counter(each.system for each in records.captions if each.shown == NO_ANSWER)
    totals = Counter(each.system for each in records.captions)
    return {name: NoAnswers(empty[name], total) for name, total in totals.items() if empty}


def _group_results(
    answers: Answers, arrays: Arrays, measure: Measure, names: Sequence[str]
) -> GroupResults:
    def analyse(some: Answers, items: Items) -> MeasureResults:
        if measure.kind == "preference":
            return preference_results(some, items, names)
        return rating_results(some, measure, names)

    items, trusted = arrays.items, answers.where(~answers.flagged)
    return GroupResults(
        everyone=analyse(answers, items),
        without_flagged=analyse(trusted, items) if 0 < len(trusted) < len(answers) else None,
        by_noise={
            name: analyse(some, items.where(items.conditions == condition))
            for condition, name in enumerate(arrays.conditions)
            if len(arrays.conditions) > 1
            and (some := answers.where(answers.conditions == condition))
        },
    )
