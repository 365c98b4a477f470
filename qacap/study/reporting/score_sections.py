"""People's answers beside automatic scores, and beside a model's answers."""

from collections.abc import Iterator

from qacap.plots import Plot, Series
from qacap.study.protocol import Group
from qacap.study.reporting.blocks import NO_FIGURE, Block, Section, cell, group_name
from qacap.study.reporting.question_sections import NOUNS, style_of
from qacap.study.reporting.study_report import JudgeReport, Report
from qacap.study.statistics.correlations import SCORE_TITLES, Correlations
from qacap.study.statistics.judge_results import Corrected, JudgeResults
from qacap.study.wording import counted
from qacap.tables import Number, Table

_CEILING = "Raters with each other"
_COEFFICIENTS = ["Items", "Pearson", "Spearman", "Kendall"]
_NEEDS = {
    "captions": {
        "confidence": "captions that come with one",
        "cider": "photos with reference captions",
        "photo_match": 'the option --photo-match, or "Add photo match" in the app',
    },
    "questions": {
        "confidence": "answers that come with one",
        "accuracy": "people's answers to the questions",
    },
}


def scores_section(report: Report) -> Section:
    introduction = (
        f"Each score is correlated with people's mean rating of each {report.noun}, turned so that "
        "more is better. For a preference, it is the gap between a pair's scores. A count of "
        "faults, such as inventions, agrees with people if its correlation is negative. "
        f'"{_CEILING}" is the ceiling: how well one rater agrees with the mean of the others. A '
        "score that reaches it is about as good as one more rater, and can pass it where single "
        "raters are noisy. "
        f"Concordance is how often the {report.noun} with the higher score is the one that people "
        "favoured, where chance is 50%. For a yes-or-no question, it is the AUROC."
    )
    for name, need in _NEEDS[report.task].items():
        if name not in report.scores:
            introduction += f" A figure for {SCORE_TITLES.get(name, name)} needs {need}."
    blocks = [block for group in report.participation for block in _score_blocks(report, group)]
    return Section("Scores against people", introduction, blocks)


def judge_section(judge: JudgeReport) -> Section:
    introduction = (
        f"{judge.model} answered {judge.items:,} of {counted(judge.items_asked, 'item')}. "
        "Its answers are model-labelled, and no figure in another section uses them."
    )
    shown = [each for each in judge.questions if _was_chosen(each)]
    blocks = [_own_figures(shown), *_position_bias(shown), *_agreement(shown), *_corrected(shown)]
    return Section(f"Model-labelled: {judge.name}", introduction, blocks)


def _score_blocks(report: Report, group: Group) -> Iterator[Block]:
    rows: list[list[object]] = []
    series: Series = {}
    for question in report.questions:
        if not (results := question.groups.get(group)) or not results.scores:
            continue
        title = question.measure.title
        for name, found in results.scores.items():
            score, share = SCORE_TITLES.get(name, name), results.everyone.prediction.get(name)
            rows.append(
                [title, score, *_coefficients(found), cell(share.figure if share else None, ".1%")]
            )
            series.setdefault(score, {})[title] = found.spearman
        rows.append([title, _CEILING, *_coefficients(results.ceiling), NO_FIGURE])
        if results.ceiling:
            series.setdefault(_CEILING, {})[title] = results.ceiling.spearman
    if rows:
        header = ["Question", "Score", *_COEFFICIENTS, "Concordance"]
        table = Table(f"Agreement with {group_name(group)}", header, rows)
        yield Block(_best_score(series), table, _plot(series))


def _plot(series: Series) -> Plot:
    """A row for each score, since there may be more of them than a legend can tell apart."""
    rows: Series = {}
    for question in dict.fromkeys(name for figures in series.values() for name in figures):
        for score, figures in series.items():
            if question in figures:
                kind, name = (score, "raters") if score == _CEILING else ("Scores", score)
                rows.setdefault(kind, {})[f"{question}, {name}"] = figures[question]
    return Plot("Spearman's correlation", rows, False, (-1, 1), 0)


def _best_score(series: Series) -> str:
    clear = [
        (abs(figure.value), score, question)
        for score, figures in series.items()
        for question, figure in figures.items()
        if score != _CEILING and figure.low is not None and figure.high is not None
        if not figure.low <= 0 <= figure.high
    ]
    if not clear:
        return "The data do not show that any score does better than chance."
    _, score, question = max(clear)
    ceiling = series.get(_CEILING, {}).get(question)
    return (
        f"The closest link is between {question.lower()} and {score}, at a Spearman's correlation "
        f"of {cell(series[score][question])}. "
        + (f"The raters reach {cell(ceiling)}." if ceiling else "A ceiling needs more raters.")
    )


def _coefficients(found: Correlations | None) -> list[object]:
    if found is None:
        return [NO_FIGURE] * len(_COEFFICIENTS)
    kendall = Number(found.kendall.value, ".2f")
    return [f"{found.items:,}", cell(found.pearson), cell(found.spearman), kendall]


def _was_chosen(results: JudgeResults) -> bool:
    figures = [*results.systems.values(), *(each.people for each in results.estimates)]
    return results.measure.kind != "choice" or any(each.value for each in figures)


def _own_figures(questions: list[JudgeResults]) -> Block:
    systems = list(dict.fromkeys(name for each in questions for name in each.systems))
    rows = [
        [
            f"{each.measure.title} ({NOUNS[each.measure.kind]})",
            *(cell(each.systems.get(name), style_of(each.measure)) for name in systems),
        ]
        for each in questions
    ]
    finding = "These are the model's own figures, with whatever bias it has."
    return Block(finding, Table("Model-labelled figures", ["Question", *systems], rows))


def _position_bias(questions: list[JudgeResults]) -> Iterator[Block]:
    rows = [
        [each.measure.title, cell(first.figure if first else None, ".1%"), cell(same.figure, ".1%")]
        for each in questions
        for first in [each.first_shown_wins]
        if (same := each.same_when_swapped)
    ]
    if rows:
        header = ["Question", "First shown wins", "Same answer when swapped"]
        finding = (
            "The model saw each pair both ways round, so its bias cancels in its figures. With no "
            "bias, the one shown first wins 50% of the decisive votes."
        )
        yield Block(finding, Table("The model's position bias", header, rows))


def _agreement(questions: list[JudgeResults]) -> Iterator[Block]:
    compared = [each for each in questions if each.estimates]
    rows = [
        [each.measure.title, who, *_coefficients(found)]
        for each in compared
        for who, found in (("The model", each.with_people), (_CEILING, each.people_with_each_other))
    ]
    if rows:
        finding = (
            "A model that reaches the raters' own agreement is about as good as one more rater."
        )
        header = ["Question", "Who", *_COEFFICIENTS]
        yield Block(finding, Table("The model's agreement with people", header, rows))


def _corrected(questions: list[JudgeResults]) -> Iterator[Block]:
    rows = [_corrected_row(each, found) for each in questions for found in each.estimates]
    if not rows:
        return
    first = next(each for each in questions if each.estimates)
    gaps = [each for each in first.estimates if each.rival] or first.estimates
    saved = [each.judgements_saved for each in gaps if each.judgements_saved is not None]
    finding = (
        f"For {first.measure.title.lower()}, the model saved people about "
        f"{counted(min(saved), 'judgement')}."
        if saved
        else "People have rated too little to give these figures an interval."
    )
    note = (
        "A corrected figure estimates what people would say of all the items that the model "
        "answered, by prediction-powered inference. It holds if the items that people rated are a "
        "random sample of those, as they are unless photos were added in mid-study."
    )
    header = ["Question", "Of", "Model alone", "People alone", "Corrected", "Judgements saved"]
    yield Block(finding, Table("Corrected by people's ratings", header, rows), notes=[note])


def _corrected_row(results: JudgeResults, found: Corrected) -> list[object]:
    measure, style = results.measure, style_of(results.measure)
    if found.rival is None:
        what = found.system
    elif measure.kind == "preference":
        what = f"{found.system} vs {found.rival}"
    else:
        what, style = f"{found.system} less {found.rival}", f"+{style}"
    figures = (cell(each, style) for each in (found.model, found.people, found.corrected))
    saved = NO_FIGURE if found.judgements_saved is None else f"{found.judgements_saved:,}"
    return [measure.title, what, *figures, saved]
