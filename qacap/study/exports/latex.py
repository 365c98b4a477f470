"""A study's main results as LaTeX tables, for each rater group, with and without flagged raters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from qacap.study.exports.formats import VERSION
from qacap.study.protocol import Group
from qacap.study.reporting.blocks import group_name
from qacap.study.reporting.building import Report
from qacap.study.reporting.questions import FITS, NOUNS
from qacap.study.statistics.jackknife import Figure
from qacap.study.statistics.measures import Measure
from qacap.study.statistics.results import MeasureResults
from qacap.study.wording import RATERS, counted, listed
from qacap.table_files import latex_text

# More would not fit the width of a page.
_COLUMNS_A_TABLE = 6


@dataclass(frozen=True)
class _Column:
    question: str
    statistic: str
    figures: Mapping[str, Figure]
    percent: bool = False
    alpha: Figure | None = None
    note: str = ""
    level: str = "nominal"


def latex_tables(report: Report) -> str:
    lines = [
        f"% qacap export format {VERSION}. Study {report.study}, {report.fingerprint[:12]}.",
        r"% Needs \usepackage{booktabs}.",
    ]
    for group, without_flagged in product(report.participation, (False, True)):
        analysed = [
            (question.measure, results)
            for question in report.questions
            if (both := question.groups.get(group))
            and (results := both.without_flagged if without_flagged else both.everyone)
        ]
        columns = [column for each in analysed for column in _columns(*each)]
        name = f"tab:{report.study}-{group}{'-without-flagged' if without_flagged else ''}"
        for start in range(0, len(columns), _COLUMNS_A_TABLE):
            some = columns[start : start + _COLUMNS_A_TABLE]
            label = f"{name}-{start // _COLUMNS_A_TABLE + 1}".replace("_", "-")
            raters = _raters(report, group, without_flagged, analysed)
            lines += _table(report.systems, some, _caption(raters, group, some), label)
    if not report.questions:
        lines.append("% There are no answers yet.")
    return "\n".join(lines) + "\n"


def _columns(measure: Measure, results: MeasureResults) -> Iterator[_Column]:
    percent = measure.kind != "scale"
    noun = NOUNS.get(measure.kind)
    statistic = noun + (" (%)" if percent else "") if noun else "all choices"
    alpha = results.agreement.alpha
    yield _Column(measure.title, statistic, results.systems, percent, alpha, level=measure.level)
    if ranking := results.bradley_terry:
        note = (
            f"In the Bradley-Terry fit, {FITS[ranking.fit]}"
            if ranking.fit in FITS
            else "Bradley-Terry scores are log-odds, centred on zero."
        )
        yield _Column(
            measure.title, "Bradley-Terry", ranking.scores, note=f"Ties count half. {note}"
        )


def _raters(
    report: Report,
    group: Group,
    without_flagged: bool,
    analysed: Sequence[tuple[Measure, MeasureResults]],
) -> str:
    took_part = report.participation[group]
    photos = counted(max(results.photos for _, results in analysed), "photo")
    flagged = f"{took_part.flagged:,} who failed an attention check"
    if without_flagged:
        raters = counted(took_part.raters - took_part.flagged, RATERS[group])
        return f"Blinded evaluation on {photos} by {raters}, leaving out {flagged}."
    return (
        f"Blinded evaluation by {counted(took_part.raters, RATERS[group])}"
        f"{f', including {flagged}' if took_part.flagged else ''}: "
        f"{counted(took_part.judgements, 'judgement')} on {photos}."
    )


def _caption(raters: str, group: Group, columns: Sequence[_Column]) -> str:
    levels = listed(dict.fromkeys(column.level for column in columns))
    return " ".join(
        [
            raters,
            "Brackets hold 95% intervals from a two-way jackknife over photos and raters, where "
            "the data allow one.",
            *dict.fromkeys(column.note for column in columns if column.note),
            f"Agreement among {group_name(group)} is Krippendorff's alpha ({levels}).",
        ]
    )


def _table(
    systems: Sequence[str], columns: Sequence[_Column], caption: str, label: str
) -> Iterator[str]:
    yield from ("", r"\begin{table*}", r"\centering", r"\small", r"\setlength{\tabcolsep}{4pt}")
    yield from (rf"\caption{{{latex_text(caption)}}}", rf"\label{{{label}}}")
    yield from (rf"\begin{{tabular}}{{l{'c' * len(columns)}}}", r"\toprule")
    stacked = (r" \\ ".join(map(latex_text, each.question.split())) for each in columns)
    yield _row(
        "", [rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{each}\end{{tabular}}" for each in stacked]
    )
    yield _row("System", [latex_text(column.statistic) for column in columns])
    yield r"\midrule"
    for system in systems:
        yield from _figures(
            latex_text(system), [(c.figures.get(system), c.percent) for c in columns]
        )
    yield r"\midrule"
    yield from _figures(r"Agreement $\alpha$", [(column.alpha, False) for column in columns])
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{table*}")


def _figures(title: str, figures: Sequence[tuple[Figure | None, bool]]) -> Iterator[str]:
    """A row of values, with their intervals in small type below."""
    values, intervals = [], []
    for figure, percent in figures:
        values.append(f"${_number(figure.value, percent)}$" if figure else "--")
        if figure is None or figure.low is None or figure.high is None:
            intervals.append("")
        else:
            ends = f"{_number(figure.low, percent)}, {_number(figure.high, percent)}"
            intervals.append(rf"\scriptsize $[{ends}]$")
    yield _row(title, values)
    if any(intervals):
        yield _row("", intervals)


def _row(title: str, cells: Sequence[str]) -> str:
    # Unbraced, a title that starts with [ or * would be read as part of the line break before it.
    return " & ".join([f"{{{title}}}", *cells]) + r" \\"


def _number(value: float, percent: bool) -> str:
    return f"{100 * value:z.1f}" if percent else f"{value:z.2f}"
