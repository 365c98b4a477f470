"""The pieces in which a report is shown: each has a finding, a table and perhaps a chart."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from qacap.study.protocol import Group
from qacap.study.reporting.building import QuestionResults
from qacap.study.statistics.jackknife import Figure
from qacap.study.statistics.results import MeasureResults
from qacap.study.wording import RATERS
from qacap.text_table import Table

NO_FIGURE = "n/a"
Series = dict[str, dict[str, Figure]]


@dataclass(frozen=True)
class Plot:
    """Values with their intervals, by series and then by row."""

    axis: str
    series: Series
    percent: bool
    reference: float | None = None


@dataclass(frozen=True)
class Block:
    finding: str
    table: Table
    plot: Plot | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    blocks: list[Block]


def group_name(group: Group) -> str:
    return f"{RATERS[group]}s"


def panels(question: QuestionResults) -> Iterator[tuple[str, MeasureResults]]:
    """Each rater group's results, and then those without its flagged raters, with their titles."""
    for group, results in question.groups.items():
        title = group_name(group).capitalize()
        yield title, results.everyone
        if results.without_flagged:
            yield f"{title}, without flagged", results.without_flagged


def cell(figure: Figure | None, style: str = ".2f") -> str:
    """A value with its interval. `style` is a format such as .1% or +.2f."""
    if figure is None:
        return NO_FIGURE
    style = style.replace(".", "z.")
    if figure.low is None or figure.high is None:
        return f"{figure.value:{style}} (no interval)"
    return f"{figure.value:{style}} ({figure.low:{style}} to {figure.high:{style}})"
