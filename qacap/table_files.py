"""A table as a file for a paper: CSV for a spreadsheet, or LaTeX."""

import csv
import io
import re
from collections.abc import Sequence

from qacap.text_table import Table, one_line

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
"""The start of a cell that a spreadsheet would run."""

_NUMBER = r"[+-]?\d+(?:\.\d+)?"
_ESTIMATE = re.compile(rf"({_NUMBER}) \((?:({_NUMBER}) to ({_NUMBER})|too few to tell)\)")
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
# More would not fit the width of a page.
_COLUMNS_A_TABLE = 4


def as_csv(table: Table) -> bytes:
    """A column of scores with intervals becomes three columns of numbers."""
    columns = [
        part for column in zip(table.header, *table.rows, strict=True) for part in _split(column)
    ]
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in zip(*columns, strict=True))
    # Spreadsheets need the byte order mark to read UTF-8.
    return text.getvalue().encode("utf-8-sig")


def as_latex(table: Table) -> str:
    """A booktabs table, or several if it is too wide for one."""
    lines = [r"% Needs \usepackage{booktabs}."]
    for start in range(1, len(table.header), _COLUMNS_A_TABLE):
        header, *rows = (
            [row[0], *row[start : start + _COLUMNS_A_TABLE]] for row in [table.header, *table.rows]
        )
        lines += [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{latex_text(table.caption)}{' (continued)' * (start > 1)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
            r"\toprule",
            _latex_row(header),
            r"\midrule",
            *map(_latex_row, rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is."""
    # Hyphens that stand together would print as a dash.
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))


def _split(column: Sequence[str]) -> list[list[str]]:
    title, *cells = column
    found = [_ESTIMATE.fullmatch(cell) for cell in cells]
    if not any(found):
        return [[title, *cells]]
    return [
        [f"{title}{suffix}", *((each[part] or "") if each else "" for each in found)]
        for part, suffix in enumerate(("", " low", " high"), 1)
    ]


def _as_text(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) and not re.fullmatch(_NUMBER, cell) else cell


def _latex_row(cells: Sequence[str]) -> str:
    first, *rest = map(_latex_cell, cells)
    # The line break before it would take a leading [ or * for its own option.
    return " & ".join([f"{{}}{first}" if first.startswith(("[", "*")) else first, *rest]) + r" \\"


def _latex_cell(cell: str) -> str:
    if not (found := _ESTIMATE.fullmatch(cell)):
        return latex_text(cell)
    value, low, high = found.groups()
    return rf"${value}$ {{\scriptsize $[{low}, {high}]$}}" if low else f"${value}$"
