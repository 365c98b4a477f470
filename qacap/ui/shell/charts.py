"""The look of the charts that a browser draws."""

from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from qacap.plots import COLOURS

# Dashes, markers and patterns tell the series apart without colour.
_DASHES = ("dash", "solid", "dot", "dashdot")
_SYMBOLS = ("square", "circle", "diamond", "triangle-up")
_PATTERNS = ("/", "", ".", "x")


def line_chart(
    lines: list[dict[str, Any]], across: dict[str, Any], up: dict[str, Any]
) -> go.Figure:
    """`lines` are plotly scatter traces, and `across` and `up` the axes."""
    figure = go.Figure()
    for line, colour, dash, symbol in zip(lines, cycle(COLOURS), cycle(_DASHES), cycle(_SYMBOLS)):
        figure.add_scatter(
            line={"color": colour, "dash": dash, "width": 3},
            marker={"symbol": symbol, "size": 10, "color": colour},
            **{"mode": "lines+markers"} | line,
        )
    return _framed(figure, across, up)


def bar_chart(bars: list[dict[str, Any]], across: dict[str, Any], up: dict[str, Any]) -> go.Figure:
    figure = go.Figure()
    for each, colour, pattern in zip(bars, cycle(COLOURS), cycle(_PATTERNS)):
        figure.add_bar(marker={"color": colour, "pattern_shape": pattern}, **each)
    return _framed(figure, across, up)


def _framed(figure: go.Figure, across: dict[str, Any], up: dict[str, Any]) -> go.Figure:
    figure.update_layout(
        template="none",
        height=320,
        margin={"l": 60, "r": 10, "t": 30, "b": 55},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        xaxis=across | {"fixedrange": True},
        yaxis=up | {"fixedrange": True},
    )
    return figure
