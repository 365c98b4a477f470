"""Values with their intervals as a vector picture, which is the same on a page and in a paper."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from textwrap import fill
from typing import Any

from qacap.metrics.intervals import Estimate
from qacap.tables import one_line

Series = dict[str, dict[str, Estimate]]
SUFFIXES = (".pdf", ".svg")
# Each has 3:1 contrast on both themes of the pages. Markers tell series apart without colour.
COLOURS = ("#c2690a", "#2f7fe0", "#1a936f", "#b05cc6")
_MARKERS = "soD^v"
_GREY = "#8494ab"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a system's name may hold a dollar sign
    "pdf.fonttype": 42,  # many publishers refuse the default, Type 3
    "svg.fonttype": "none",  # so that a page can give the text its own colour
    "svg.hashsalt": "qacap",
    "axes.edgecolor": _GREY,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "lines.solid_capstyle": "butt",  # or an interval would look longer than it is
}
# Without a date, the same figures give the same file.
_METADATA = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
_INCHES_WIDE, _INCHES_A_LINE = 4.6, 0.17
_LETTERS_A_ROW, _LETTERS_AN_AXIS = 22, 42
# Matplotlib's style is global.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Plot:
    """A dot for each value and a line for its interval, by series and then by row."""

    axis: str
    series: Series
    percent: bool
    ends: tuple[float, float]
    """The whole scale, so that a small gap looks small."""
    reference: float | None = None

    @classmethod
    def around_zero(cls, axis: str, series: Series) -> "Plot":
        """For figures that have no scale of their own, and may fall either side of zero."""
        reach = max(map(abs, cls(axis, series, False, (-1, 1)).limits))
        return cls(axis, series, False, (-reach, reach), 0)

    @property
    def rows(self) -> list[str]:
        return list(dict.fromkeys(name for figures in self.series.values() for name in figures))

    @property
    def limits(self) -> tuple[float, float]:
        """The scale and any interval that passes its ends, with room for a dot at either."""
        figures = [each for figures in self.series.values() for each in figures.values()]
        drawn = [x for each in figures for x in (each.low, each.value, each.high) if x is not None]
        least, most = min(*self.ends, *drawn), max(*self.ends, *drawn)
        room = (most - least) / 40 or 1
        return least - room, most + room


def draw(plots: Sequence[Plot], suffix: str) -> bytes:
    """One file with the plots from top to bottom. `suffix` is one of `SUFFIXES`."""
    from matplotlib import style  # slow to import
    from matplotlib.figure import Figure

    heights, file = list(map(_inches_high, plots)), io.BytesIO()
    # A user's own matplotlibrc must not change the result.
    with _drawing, style.context(_STYLE, after_reset=True):
        figure = Figure((_INCHES_WIDE, sum(heights)), layout="constrained")
        panels = figure.subfigures(len(plots), squeeze=False, height_ratios=heights)
        for plot, (panel,) in zip(plots, panels, strict=True):
            _draw_one(plot, panel)
        figure.savefig(file, format=suffix[1:], transparent=True, metadata=_METADATA[suffix])
    return file.getvalue()


def _draw_one(plot: Plot, panel: Any) -> None:
    axes, rows, dots = panel.subplots(), plot.rows, []
    looks = zip(plot.series.values(), cycle(COLOURS), cycle(_MARKERS))
    for at, (figures, colour, marker) in enumerate(looks):
        # Each series sits a little below the last, so that no interval hides another.
        offset = 0.7 * (at - (len(plot.series) - 1) / 2) / len(plot.series)
        heights = [rows.index(name) + offset for name in figures]
        for height, each in zip(heights, figures.values(), strict=True):
            if each.low is not None:
                axes.plot([each.low, each.high], [height, height], color=colour)
        values = [each.value for each in figures.values()]
        dots += axes.plot(values, heights, marker, color=colour, markersize=5)
    if plot.reference is not None:
        axes.axvline(plot.reference, color=_GREY, linestyle="dashed", linewidth=1, zorder=1)
    axes.set(xlabel=_axis_title(plot), xlim=plot.limits, ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), [_wrapped(name, _LETTERS_A_ROW) for name in rows])
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    if plot.percent:
        axes.xaxis.set_major_formatter("{x:z.0%}")
    axes.grid(axis="x", color=_GREY, alpha=0.3)
    names, columns = _legend(plot)
    panel.legend(dots, names, loc="outside upper right", ncols=columns, handletextpad=0)


def _axis_title(plot: Plot) -> str:
    has_intervals = any(x.low is not None for row in plot.series.values() for x in row.values())
    return _wrapped(plot.axis + ", with 95% intervals" * has_intervals, _LETTERS_AN_AXIS)


def _legend(plot: Plot) -> tuple[list[str], int]:
    """Its names, and how many fit side by side."""
    names = [_wrapped(name, _LETTERS_AN_AXIS) for name in plot.series]
    return names, max(62 // (max(map(len, names)) + 8), 1)


def _inches_high(plot: Plot) -> float:
    def lines(text: str) -> int:
        return text.count("\n") + 1

    names, columns = _legend(plot)
    labels = max(lines(_wrapped(name, _LETTERS_A_ROW)) for name in plot.rows)
    row = max(labels, 0.7 * len(plot.series)) + 0.6
    around = 2.5 + lines(_axis_title(plot)) + 1.2 * -(-sum(map(lines, names)) // columns)
    return _INCHES_A_LINE * (around + row * len(plot.rows))


def _wrapped(text: str, width: int) -> str:
    return fill(one_line(text), width)
