"""A study's report. The terminal, the page and the exports all show this one object."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from qacap.metrics.intervals import Floats
from qacap.study.added_scores import read_scores
from qacap.study.catalogue import StudyState
from qacap.study.design import NO_ANSWER
from qacap.study.management.participation import (
    OmittedWork,
    Participation,
    omitted_work,
    participation,
)
from qacap.study.protocol import GROUPS, NOUN_OF_TASK, Group
from qacap.study.reporting.methods import methods_paragraph
from qacap.study.snapshot import Judge, Omission, Records
from qacap.study.statistics.arrays import Answers, Arrays, Items, as_arrays
from qacap.study.statistics.correlations import (
    CaptionScores,
    Correlations,
    correlate,
    own_scores,
    with_each_other,
)
from qacap.study.statistics.judge_results import JudgeResults, judge_results
from qacap.study.statistics.marks import Marks, marks_of
from qacap.study.statistics.measure_results import MeasureResults, rating_results
from qacap.study.statistics.measures import Measure, measures_of
from qacap.study.statistics.preferences import preference_results

VERSION = 1


@dataclass(frozen=True)
class GroupResults:
    everyone: MeasureResults
    without_flagged: MeasureResults | None
    """None unless some, but not all, of the answers are by flagged raters."""
    by_noise: dict[str, MeasureResults]
    """Empty in a study of one condition."""
    scores: dict[str, Correlations]
    """How far each automatic score agrees with everyone's answers."""
    ceiling: Correlations | None
    """How far the raters agree with each other, in the same terms."""
    marks: Marks | None
    """Only where raters marked words."""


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
class JudgeReport:
    """A model's answers, which are model-labelled and in no other part of the report."""

    name: str
    model: str
    items: int
    items_asked: int
    questions: list[JudgeResults]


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
    scores: list[str]
    judges: list[JudgeReport]
    simulated: str | None
    """For a rehearsal, a sentence that says so."""
    task: str

    @property
    def noun(self) -> str:
        return NOUN_OF_TASK[self.task]

    def as_text(self) -> str:
        from qacap.study.reporting.sections import as_text  # which is made of reports

        return as_text(self)

    def as_json(self) -> str:
        return json.dumps(asdict(self), allow_nan=False)


def build_report(records: Records, scores_file: Path | None = None) -> Report:
    """Work out every figure of a study. The file has more scores to check against the raters."""
    scores = _scores(records, scores_file)
    arrays, asked = as_arrays(records), participation(records)
    groups = {group: each for group, each in asked.items() if each.raters}
    names = [system.name for system in records.systems]

    def of_question(measure: Measure) -> QuestionResults:
        results = {
            group: _group_results(answers, arrays, measure, records, scores)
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
        scores=list(scores),
        judges=[_judge_report(each, records, arrays, asked) for each in records.judges],
        simulated=records.simulated or None,
        task=records.study.protocol.task,
    )


def _scores(records: Records, file: Path | None) -> dict[str, Floats]:
    scores = own_scores(records.captions, records.study.protocol.rates_answers)
    for name, values in (read_scores(file, records.captions) if file else {}).items():
        scores[f"{name} (your file)" if name in scores else name] = values
    return scores


def _judge_report(
    judge: Judge, records: Records, people: Arrays, asked: dict[Group, Participation]
) -> JudgeReport:
    group, names = records.study.protocol.main_group, [each.name for each in records.systems]
    judged = as_arrays(records.by_judge(judge))
    questions = [
        judge_results(
            answers,
            people.answers[measure.id, group],
            judged.items,
            measure,
            names,
            asked[group].judgements,
        )
        for measure in measures_of(records.study.protocol)
        if measure.kind != "category" and (answers := judged.answers[measure.id, group])
    ]
    items = len({rating.item.id for rating in judge.ratings})
    return JudgeReport(judge.name, judge.model, items, asked[group].items_asked, questions)


def _no_answers(records: Records) -> dict[str, NoAnswers]:
    empty = Counter(each.system for each in records.captions if each.shown == NO_ANSWER)
    totals = Counter(each.system for each in records.captions)
    return {name: NoAnswers(empty[name], total) for name, total in totals.items() if empty}


def _group_results(
    answers: Answers, arrays: Arrays, measure: Measure, records: Records, scores: CaptionScores
) -> GroupResults:
    names, is_vote = [system.name for system in records.systems], measure.kind == "preference"

    def analyse(some: Answers, items: Items) -> MeasureResults:
        if is_vote:
            return preference_results(some, items, names, scores)
        return rating_results(some, measure, names, scores)

    goodness = (
        answers.points if is_vote else answers.values * (-1 if measure.lower_is_better else 1)
    )
    leads = {
        name: each[answers.captions] - (each[answers.rival_captions] if is_vote else 0)
        for name, each in scores.items()
        if measure.is_ordered
    }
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
        scores={
            name: found
            for name, each in leads.items()
            if (found := correlate(each, goodness, answers))
        },
        ceiling=with_each_other(goodness, answers) if leads else None,
        marks=marks_of(answers, records.captions) if measure.kind == "wrong_words" else None,
    )
