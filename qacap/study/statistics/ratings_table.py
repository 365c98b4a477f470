"""Agreement in a table of ratings made with any tool, one rating a row."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qacap.data.table import Row, read_table
from qacap.errors import QacapError
from qacap.study.statistics.alpha import Level, agreement
from qacap.study.statistics.jackknife import Figure, Sample
from qacap.study.statistics.numbering import number

# What R, pandas, SQL and spreadsheets write for no value.
_MISSING = {"", "na", "n/a", "#n/a", "nan", "<na>", "null"}
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Columns:
    item: Sequence[str]
    rater: str
    value: str
    photo: str | None = None
    by: str | None = None

    @property
    def labels(self) -> list[str]:
        return [*self.item, self.rater, *filter(None, (self.photo, self.by))]


@dataclass(frozen=True)
class Summary:
    alpha: Figure | None
    mean: Figure | None
    """None for nominal values."""
    ratings: int
    items: int
    paired_items: int
    raters: int


@dataclass(frozen=True)
class TableAgreement:
    whole: Summary
    groups: dict[str, Summary]
    missing: int
    numeric: bool


def table_agreement(file: Path, columns: Columns, level: Level) -> TableAgreement:
    every_row = read_table(file, list(dict.fromkeys([*columns.labels, columns.value])))
    rows = [row for row in every_row if row.cells[columns.value].casefold() not in _MISSING]
    if not rows:
        raise QacapError(f"{file} has no ratings in the column {columns.value}.")
    _check_labels(rows, columns)
    parsed = [_parse(row, columns.value, level) for row in rows]
    values = np.array(number(parsed) if level == "nominal" else parsed, dtype=float)
    items = number(_item(row, columns) for row in rows)
    raters = number(row.cells[columns.rater] for row in rows)
    photos = number(row.cells[columns.photo] for row in rows) if columns.photo else items

    def summarise(chosen: Sequence[int]) -> Summary:
        found = agreement(values[chosen], items[chosen], photos[chosen], raters[chosen], level)
        sample = Sample(photos[chosen], raters[chosen])
        return Summary(
            alpha=found.alpha,
            mean=None if level == "nominal" else sample.mean(values[chosen]),
            ratings=len(chosen),
            items=len(np.unique(items[chosen])),
            paired_items=found.items,
            raters=len(np.unique(raters[chosen])),
        )

    whole = summarise(range(len(rows)))
    if whole.alpha is None:
        cause = (
            "the items with two or more raters all got the same value"
            if whole.paired_items
            else f"no item has two raters. Check that {' and '.join(columns.item)} name the item"
        )
        raise QacapError(f"Alpha is undefined for {file}: {cause}.")
    members = defaultdict(list)
    if columns.by:
        for index, row in enumerate(rows):
            members[row.cells[columns.by]].append(index)
    return TableAgreement(
        whole,
        {name: summarise(members[name]) for name in sorted(members)},
        missing=len(every_row) - len(rows),
        numeric=not any(isinstance(value, str) for value in parsed),
    )


def _item(row: Row, columns: Columns) -> tuple[str, ...]:
    return tuple(row.cells[name] for name in columns.item)


def _check_labels(rows: Sequence[Row], columns: Columns) -> None:
    first_of_item: dict[tuple[str, ...], Row] = {}
    first_of_rating: dict[tuple[tuple[str, ...], str], Row] = {}
    labels = columns.labels
    for row in rows:
        for name in labels:
            if not row.cells[name]:
                raise row.error(f"the {name} is empty. Fill it in, or delete the row.")
        item, rater = _item(row, columns), row.cells[columns.rater]
        if (first := first_of_rating.setdefault((item, rater), row)) is not row:
            raise row.error(
                f"{rater} already rated this item on line {first.line}. Delete one row or, if "
                "the items differ, add the column that tells them apart as another --item."
            )
        first = first_of_item.setdefault(item, row)
        if columns.photo and row.cells[columns.photo] != first.cells[columns.photo]:
            raise row.error(
                f"this item has another {columns.photo} on line {first.line}. "
                f"Add --item {columns.photo}."
            )


def _parse(row: Row, column: str, level: Level) -> float | str:
    """4, 4.0 and 4,0 are one value, and so are Yes and yes."""
    text = row.cells[column].casefold().replace("\N{MINUS SIGN}", "-")
    if level != "nominal" and _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise row.error(
            f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Write the one that is meant."
        )
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    if level != "nominal":
        raise row.error(
            f"the {column} {row.cells[column][:40]!r} is not a number, which --level {level} "
            "needs. Write a number, leave the cell empty, or use --level nominal."
        )
    return " ".join(text.split())
