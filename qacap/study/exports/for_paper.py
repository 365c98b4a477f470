"""A study's main results for a paper: a LaTeX table for each rater group, and a vector figure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from qacap import plots
from qacap.errors import QacapError, SettingError
from qacap.metrics.intervals import Estimate
from qacap.plots import Plot, Series
from qacap.settings import choose
from qacap.study.exports.formats import VERSION
from qacap.study.protocol import GROUPS, Group
from qacap.study.reporting.blocks import group_name, group_title
from qacap.study.reporting.question_sections import FITS, NOUNS, plot_of, was_picked
from qacap.study.reporting.study_report import Report
from qacap.study.statistics.measure_results import MeasureResults
from qacap.study.statistics.measures import Measure
from qacap.study.wording import RATERS, counted, listed
from qacap.tables import Number, Table

_Analysed = Sequence[tuple[Measure, MeasureResults]]
# By name, each rater group and whether its flagged raters are left out.
_GROUPS = {
    f"{group}{'-without-flagged' * without_flagged}".replace("_", "-"): (group, without_flagged)
    for group, without_flagged in product(GROUPS, (False, True))
}


@dataclass(frozen=True)
class Selection:
    """What a paper's table or figure shows, in order. Whatever is left empty is shown in full."""

    systems: Sequence[str] = ()
    questions: Sequence[str] = ()
    groups: Sequence[str] = ()
    """Such as "sighted", or "sighted-without-flagged"."""


def choices_in_report(report: Report) -> dict[str, list[str]]:
    """The names from which a `Selection` is made. One choice of a question can be named too."""
    return {
        "systems": report.systems,
        "questions": list(dict.fromkeys(each.measure.question for each in report.questions)),
        "groups": list(_by_group(report, Selection())),
    }


def paper_file(report: Report, chosen: Selection, suffix: str) -> bytes:
    """LaTeX tables for ".tex", and otherwise a figure in one of the `plots.SUFFIXES`."""
    systems, groups = choose("system", chosen.systems, report.systems), _by_group(report, chosen)
    if suffix in plots.SUFFIXES:
        if not (drawn := list(_plots(report, systems, groups))):
            raise QacapError(f"{report.study} has no answers to draw yet.")
        return plots.draw(drawn, suffix)
    tables = [
        _table(
            systems,
            analysed,
            _caption(report, *_GROUPS[name], analysed),
            label=f"tab:{report.study}-{name}-1".replace("_", "-"),
        )
        for name, analysed in groups.items()
    ]
    head = f"% qacap export format {VERSION}. Study {report.study}, {report.fingerprint[:12]}.\n"
    body = "\n".join(each.as_latex() for each in tables) or "% There are no answers yet.\n"
    return (head + body).encode()


def _by_group(report: Report, chosen: Selection) -> dict[str, _Analysed]:
    measures = [each.measure for each in report.questions]
    known = dict.fromkeys(name for each in measures for name in (each.question, each.id))
    choose("answered question", chosen.questions, list(known))
    groups: dict[str, _Analysed] = {}
    for name in choose("group", chosen.groups, list(_GROUPS)):
        analysed = list(_analysed(report, chosen, *_GROUPS[name]))
        if analysed and _GROUPS[name][0] in report.participation:
            groups[name] = analysed
        elif chosen.groups:
            raise SettingError(f"The study has no figures for the group {name}.")
    return groups


def _plots(
    report: Report, systems: Sequence[str], groups: Mapping[str, _Analysed]
) -> Iterator[Plot]:
    """One for each question. Its rows are the systems, or else its choices."""
    measures: dict[str, Measure] = {}
    by_question: dict[str, Series] = defaultdict(lambda: defaultdict(dict))
    for name, analysed in groups.items():
        group = group_title(*_GROUPS[name])
        for measure, results in analysed:
            choice = f"{measure.label} ({group.lower()})" if len(groups) > 1 else measure.label
            for system in filter(results.systems.__contains__, systems):
                series, row = (system, choice) if measure.label else (group, system)
                by_question[measure.question][series][row] = results.systems[system]
                measures[measure.question] = measure
    for question, measure in measures.items():
        axis = f"{measure.title.partition(':')[0]}, {NOUNS[measure.kind]}"
        plot = plot_of(measure, by_question[question])
        yield replace(plot, axis=f"Simulated: {axis}" if report.simulated else axis)


def _analysed(
    report: Report, chosen: Selection, group: Group, without_flagged: bool
) -> Iterator[tuple[Measure, MeasureResults]]:
    for name in chosen.questions or [""]:
        for question in filter(was_picked, report.questions):
            measure, both = question.measure, question.groups.get(group)
            results = both and (both.without_flagged if without_flagged else both.everyone)
            if results and name in ("", measure.question, measure.id):
                yield measure, results


def _table(systems: Sequence[str], analysed: _Analysed, caption: str, label: str) -> Table:
    columns = []
    for measure, results in analysed:
        is_rate = measure.kind != "scale"
        noun = NOUNS[measure.kind] + " (%)" * is_rate if measure.kind in NOUNS else "all choices"
        figures = [_number(results.systems.get(name), is_rate) for name in systems]
        columns.append((f"{measure.title}, {noun}", [*figures, _number(results.agreement.alpha)]))
        if ranking := results.bradley_terry:
            scores = [_number(ranking.scores.get(name)) for name in systems]
            columns.append((f"{measure.title}, Bradley-Terry", [*scores, _number(None)]))
    rows = zip([*systems, "Agreement"], *(cells for _, cells in columns), strict=True)
    return Table(caption, ["System", *(title for title, _ in columns)], list(rows), label)


def _number(figure: Estimate | None, as_percent: bool = False) -> Number:
    if figure and as_percent:
        low, high = (end and 100 * end for end in (figure.low, figure.high))
        return Number(Estimate(100 * figure.value, low, high), ".1f")
    return Number(figure, ".2f")


def _caption(report: Report, group: Group, without_flagged: bool, analysed: _Analysed) -> str:
    fits = dict.fromkeys(each.bradley_terry.fit for _, each in analysed if each.bradley_terry)
    levels = listed(dict.fromkeys(measure.level for measure, _ in analysed))
    sentences = [
        report.simulated,
        _raters(report, group, without_flagged, max(each.photos for _, each in analysed)),
        "Brackets hold 95% intervals from a two-way jackknife over photos and raters, where the "
        "data allow one.",
        *["Ties count half."] * bool(fits),
        *(
            f"In the Bradley-Terry fit, {FITS[fit]}"
            if fit in FITS
            else "Bradley-Terry scores are log-odds, centred on zero."
            for fit in fits
        ),
        f"Agreement among {group_name(group)} is Krippendorff's alpha ({levels}).",
    ]
    return " ".join(filter(None, sentences))


def _raters(report: Report, group: Group, without_flagged: bool, rated_photos: int) -> str:
    took_part, photos = report.participation[group], counted(rated_photos, "photo")
    flagged = f"{took_part.flagged:,} who failed an attention check"
    if without_flagged:
        raters = counted(took_part.raters - took_part.flagged, RATERS[group])
        return f"Blinded evaluation on {photos} by {raters}, leaving out {flagged}."
    return (
        f"Blinded evaluation by {counted(took_part.raters, RATERS[group])}"
        f"{f', including {flagged}' if took_part.flagged else ''}: "
        f"{counted(took_part.judgements, 'judgement')} on {photos}."
    )
