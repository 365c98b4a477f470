"""A table that holds numbers until the last moment, and its text, CSV and LaTeX.

Its HTML is written by the macro in `ui/shell/table.html`.
"""

import csv
import io
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from qacap.metrics.intervals import Estimate

# Below this, a bootstrap interval is far too narrow, so none is shown.
FEWEST_FOR_AN_INTERVAL = 10
# The start of a cell that a spreadsheet would run.
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")

_ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
    }
)
# More columns of figures may not fit the width of a page.
_COLUMNS_THAT_FIT = 5
_LETTERS_A_HEADER_LINE = 12


@dataclass(frozen=True)
class Number:
    """A cell that holds a figure. `note` stands in for a missing figure or a missing interval."""

    figure: Estimate | float | None
    style: str = ".1f"  # a format, such as +.2f or .0%
    note: str = "no interval"

    def __str__(self) -> str:
        if self.figure is None:
            return self.note
        value, *ends = self.rounded()
        if not isinstance(self.figure, Estimate):
            return value
        return f"{value} ({' to '.join(ends) or self.note})"

    def numbers(self) -> list[float]:
        """The value and the ends of its interval, as far as it has them."""
        each = self.figure
        parts = (each.value, each.low, each.high) if isinstance(each, Estimate) else (each,)
        return [part for part in parts if part is not None]

    def rounded(self) -> list[str]:
        # The z keeps a tiny negative number from being shown as -0.0.
        style = re.sub(r"^([+]?)(?=,?\.)", r"\1z", self.style)
        return [format(number, style) for number in self.numbers()]


@dataclass(frozen=True)
class Table:
    """Rows under a caption. The first cell of each row names it."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]  # each cell is a `Number`, or else is shown as text
    label: str = ""  # by which a paper refers to it. The default comes from the caption

    @property
    def file_stem(self) -> str:
        """A name for a file that holds this table."""
        return file_stem(self.caption)

    def transposed(self) -> "Table":
        """With its rows as columns."""
        names, *columns = zip(*self.rows, strict=True)
        rows = [[title, *cells] for title, cells in zip(self.header[1:], columns, strict=True)]
        return replace(self, header=["", *map(str, names)], rows=rows)

    def as_text(self) -> str:
        from tabulate import tabulate  # here, since every command would wait for it

        header, *rows = ([one_line(str(cell)) for cell in row] for row in [self.header, *self.rows])
        return f"{one_line(self.caption)}\n{tabulate(rows, header, disable_numparse=True)}"

    def as_csv(self) -> bytes:
        """The numbers are not rounded, and each end of an interval has its own column."""
        whole = zip(self.header, *self.rows, strict=True)
        columns = [part for title, *cells in whole for part in _csv_columns(title, cells)]
        # Spreadsheets need the byte order mark to read UTF-8.
        return csv_text(zip(*columns, strict=True)).encode("utf-8-sig")

    def as_latex(self) -> str:
        """One booktabs float. A wide table is turned if that narrows it, and then shrunk to fit."""
        columns = len(self.header) - 1
        table = self.transposed() if columns > max(_COLUMNS_THAT_FIT, len(self.rows)) else self
        body = [
            rf"\begin{{tabular}}{{l{'c' * (len(table.header) - 1)}}}",
            r"\toprule",
            _latex_row([latex_text(table.header[0]), *map(_stacked, table.header[1:])]),
            r"\midrule",
            *(line for row in table.rows for line in _latex_rows(row)),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        is_wide = len(table.header) - 1 > _COLUMNS_THAT_FIT
        if is_wide:
            body = [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{", *body, "}"]
        lines = [
            rf"% Needs \usepackage{{booktabs{',graphicx' * is_wide}}}.",
            r"\begin{table}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex_text(self.caption)}}}",
            rf"\label{{{self.label or f'tab:{self.file_stem}'}}}",
            *body,
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def figure(score: Estimate | None, photos: int, sign: str = "", digits: int = 1) -> Number:
    """A score with its bootstrap interval, if it rests on enough photos to have one."""
    if score is None:
        return Number(None, note="none")
    shown = score if photos >= FEWEST_FOR_AN_INTERVAL else Estimate(score.value)
    return Number(shown, f"{sign}.{digits}f", "too few to tell")


def share(score: Estimate | None, photos: int) -> Number:
    """A figure between 0 and 1, or near it."""
    return figure(score, photos, digits=2) if score else Number(None, note="not defined")


def csv_text(rows: Iterable[Iterable[object]], guard: str = "'") -> str:
    """CSV in which `guard` goes before any text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [guard + cell if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is."""
    # Hyphens that stand together would print as a dash.
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))


def file_stem(title: str) -> str:
    """A title's words, as a name that every file system takes."""
    return "-".join(re.findall("[a-z0-9]+", title.lower()))


def one_line(text: str) -> str:
    """Without the control characters that would break a row or steer a terminal."""
    return "".join(" " if unicodedata.category(each) == "Cc" else each for each in text)


def _csv_columns(title: str, cells: Sequence[object]) -> Iterator[list[object]]:
    parts = [cell.numbers() if isinstance(cell, Number) else [cell] for cell in cells]
    has_intervals = any(isinstance(c, Number) and isinstance(c.figure, Estimate) for c in cells)
    for at, suffix in enumerate(("", " low", " high") if has_intervals else ("",)):
        yield [title + suffix, *(each[at] if at < len(each) else "" for each in parts)]


def _latex_rows(cells: Sequence[object]) -> Iterator[str]:
    """A row of values, with their intervals in small type below."""
    values, intervals = [], []
    for cell in cells:
        value, *ends = (
            [f"${latex_text(each).replace(',', '{,}')}$" for each in cell.rounded()] or ["--"]
            if isinstance(cell, Number)
            else [latex_text(str(cell))]
        )
        values.append(value)
        intervals.append(rf"\scriptsize [{', '.join(ends)}]" if ends else "")
    yield _latex_row(values)
    if any(intervals):
        yield _latex_row(intervals)


def _stacked(title: str) -> str:
    lines = textwrap.wrap(title, _LETTERS_A_HEADER_LINE, break_long_words=False)
    if len(lines) < 2:
        return latex_text(title)
    stack = r" \\ ".join(f"{{{latex_text(line)}}}" for line in lines)
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{stack}\end{{tabular}}"


def _latex_row(cells: Sequence[str]) -> str:
    first, *rest = cells
    # The line break before it would take a leading [ or * for its own option.
    return " & ".join([f"{{}}{first}" if first.startswith(("[", "*")) else first, *rest]) + r" \\"
