"""A report's charts: a dot for each value, and a line for its interval."""

from html import escape
from textwrap import wrap

from qacap.study.reporting.blocks import Plot
from qacap.ui.shell.charts import line_chart

_LABEL_WIDTH = 18


def chart_json(plot: Plot) -> str:
    """The figure, for plotly.js to draw."""
    names = list(dict.fromkeys(name for figures in plot.series.values() for name in figures))
    # Each series sits a little below the last, so that no interval hides another.
    step = 0.7 / len(plot.series)
    lines = [
        {
            "name": _label(title),
            "x": [each.value for each in figures.values()],
            "y": [names.index(name) + step * (at - (len(plot.series) - 1) / 2) for name in figures],
            "error_x": {
                "array": [each.reach[1] for each in figures.values()],
                "arrayminus": [each.reach[0] for each in figures.values()],
                "width": 0,
            },
            "hoverinfo": "x+name",
        }
        for at, (title, figures) in enumerate(plot.series.items())
    ]
    across = {
        "title": {"text": plot.axis, "standoff": 8},
        "tickformat": ".3~%" if plot.percent else ".3~f",
        "range": _range(plot),
        "zeroline": False,
        "automargin": True,
    }
    up = {
        "tickvals": list(range(len(names))),
        "ticktext": ["<br>".join(map(_label, wrap(name, _LABEL_WIDTH))) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "ticklabelstandoff": 8,
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
    }
    figure = line_chart(lines, across, up)
    figure.update_traces(mode="markers")
    figure.update_layout(
        height=130 + len(names) * max(36, 16 * len(plot.series) + 12), showlegend=True
    )
    if plot.reference is not None:
        line = {"color": "#8494ab", "dash": "dash", "width": 1.5}
        ends = {"x0": plot.reference, "x1": plot.reference, "y0": 0, "y1": 1}
        figure.add_shape(type="line", yref="paper", line=line, **ends)
    return str(figure.to_json())


def _range(plot: Plot) -> list[float]:
    """The whole scale and any interval that passes its ends, with room for a dot at either."""
    figures = [each for figures in plot.series.values() for each in figures.values()]
    drawn = [x for each in figures for x in (each.low, each.value, each.high) if x is not None]
    least, most = min(*plot.ends, *drawn), max(*plot.ends, *drawn)
    return [least - (most - least) / 40, most + (most - least) / 40]


def _label(text: str) -> str:
    """plotly.js reads a little HTML in labels."""
    return escape(text, quote=False)
