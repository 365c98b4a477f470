"""Rows of text, for the terminal, the report page and LaTeX alike."""

import unicodedata
from dataclasses import dataclass

from tabulate import tabulate

from qacap.study.analysis.jackknife import Figure

NO_FIGURE = "n/a"


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        header, *rows = ([*map(one_line, row)] for row in [self.header, *self.rows])
        return f"{one_line(self.caption)}\n{tabulate(rows, header, disable_numparse=True)}"


def one_line(text: str) -> str:
    """Without the control characters that would break a row or steer a terminal."""
    return "".join(" " if unicodedata.category(each) == "Cc" else each for each in text)


def cell(figure: Figure | None, style: str = ".2f") -> str:
    """A value with its interval. `style` is a format such as .1% or +.2f."""
    if figure is None:
        return NO_FIGURE
    style = style.replace(".", "z.")
    if figure.low is None or figure.high is None:
        return f"{figure.value:{style}} (no interval)"
    return f"{figure.value:{style}} ({figure.low:{style}} to {figure.high:{style}})"
