"""Rows of text, for the terminal, the pages and LaTeX alike."""

import unicodedata
from dataclasses import dataclass

from tabulate import tabulate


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
