"""Rows of text, for the terminal, the pages and LaTeX alike."""

import re
import unicodedata
from dataclasses import dataclass

from tabulate import tabulate


@dataclass(frozen=True)
class Table:
    """A table of text, with a caption above it."""

    caption: str
    header: list[str]
    rows: list[list[str]]

    @property
    def file_stem(self) -> str:
        """A name for a file that holds this table."""
        return file_stem(self.caption)

    def as_text(self) -> str:
        header, *rows = ([*map(one_line, row)] for row in [self.header, *self.rows])
        return f"{one_line(self.caption)}\n{tabulate(rows, header, disable_numparse=True)}"


def file_stem(title: str) -> str:
    """A title's words, as a name that every file system takes."""
    return "-".join(re.findall("[a-z0-9]+", title.lower()))


def one_line(text: str) -> str:
    """Without the control characters that would break a row or steer a terminal."""
    return "".join(" " if unicodedata.category(each) == "Cc" else each for each in text)
