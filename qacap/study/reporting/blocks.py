"""The pieces in which a report is shown: each has a finding, a table and perhaps a chart."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from qacap.metrics.intervals import Estimate
from qacap.plots import Plot
from qacap.study.protocol import Group
from qacap.study.reporting.study_report import QuestionResults
from qacap.study.statistics.measure_results import MeasureResults
from qacap.study.wording import RATERS
from qacap.tables import Number, Table

NO_FIGURE = "n/a"


@dataclass(frozen=True)
class Block:
    finding: str
    table: Table
    plot: Plot | None = None
    notes: list[str] = field(default_factory=list)
    is_prose: bool = False
    """Whether the cells hold sentences, and not figures."""


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    blocks: list[Block]


def group_name(group: Group) -> str:
    return f"{RATERS[group]}s"


def group_title(group: Group, without_flagged: bool) -> str:
    return group_name(group).capitalize() + ", without flagged" * without_flagged


def panels(question: QuestionResults) -> Iterator[tuple[str, MeasureResults]]:
    """Each rater group's results, and then those without its flagged raters, with their titles."""
    for group, results in question.groups.items():
        yield group_title(group, False), results.everyone
        if results.without_flagged:
            yield group_title(group, True), results.without_flagged


def cell(figure: Estimate | None, style: str = ".2f") -> Number:
    """A value with its interval. `style` is a format such as .1% or +.2f."""
    return Number(figure, style) if figure else Number(None, note=NO_FIGURE)
