"""Reading a table of ratings that was made with any tool."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.data.ratings.layouts import RatingCell, RatingColumns, read_rating_cells
from qacap.data.ratings.values import as_category, as_number, could_be_thousands, missing_test
from qacap.data.table import Row
from qacap.data.table.cells import describe_missing, is_missing, is_rounded_number
from qacap.data.table.spellings import Spellings
from qacap.errors import QacapError

__all__ = ["RatingColumns", "TableRating", "read_ratings"]

_EXAMPLES_SHOWN = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TableRating:
    """One rater's value for one item. `photo` and `group` are empty unless they were asked for."""

    item: tuple[str, ...]
    rater: str
    value: float | str
    photo: str
    group: str
    row: Row


def read_ratings(file: Path, columns: RatingColumns, need_numbers: bool) -> list[TableRating]:
    """Read and check a table's ratings, saying in the log what was left out or respelt."""
    cells = _with_values(list(read_rating_cells(file, columns)), columns)
    if not cells:
        where = f" in the column {columns.value}" if columns.value else ""
        raise QacapError(f"{file} has no ratings{where}.")
    labels = _Labels(columns)
    values: dict[str, float | str] = {}
    ratings = []
    for cell in cells:
        row = cell.row
        if cell.text not in values:
            values[cell.text] = _value(cell, need_numbers)
        item = tuple(labels.read(row, column) for column in cell.item_columns) or (cell.column,)
        rater = labels.read(row, cell.rater_column) or cell.column
        photo, group = labels.read(row, columns.photo), labels.read(row, columns.group)
        ratings.append(TableRating(item, rater, values[cell.text], photo, group, row))
    labels.report()
    _refuse_repeats(ratings, columns)
    _warn_of_words_among_numbers([rating.value for rating in ratings])
    return ratings


class _Labels:
    """Reads the cells that name an item, a rater, a photo or a group."""

    def __init__(self, columns: RatingColumns) -> None:
        self._items = columns.item
        self._spellings = {column: Spellings(column) for column in columns.names}
        self._checked: set[tuple[str, str]] = set()

    def read(self, row: Row, column: str | None) -> str:
        if column is None:
            return ""
        if (column, text := row.cells[column]) not in self._checked:
            self._check(row, column, text)
            self._checked.add((column, text))
        return self._spellings[column].first(text)

    def report(self) -> None:
        for spellings in self._spellings.values():
            spellings.report()

    def _check(self, row: Row, column: str, text: str) -> None:
        # NA can be a rater's initials, and None a condition.
        if text == "None" or (text == "NA" and column not in self._items):
            log.warning("Read the %s %s on %s as a name.", column, text, row.place)
        elif is_missing(text):
            raise row.error(describe_missing(column, text))
        elif is_rounded_number(text):
            raise row.error(
                f"the {column} {text} is a long number that a spreadsheet has rounded, so two "
                "may now look the same. Export the table again, with that column as text."
            )


def _with_values(cells: list[RatingCell], columns: RatingColumns) -> list[RatingCell]:
    counts = Counter(cell.text for cell in cells)
    has_no_value = missing_test(counts)
    if missing := {text: count for text, count in counts.items() if has_no_value(text)}:
        what = f"row(s) with no {columns.value}" if columns.value else "cell(s) with no rating"
        marks = _some(text or "empty" for text in missing)
        log.warning("Left out %s %s (%s).", f"{sum(missing.values()):,}", what, marks)
    return [cell for cell in cells if cell.text not in missing]


def _value(cell: RatingCell, need_number: bool) -> float | str:
    text = cell.text
    if need_number and could_be_thousands(text):
        raise cell.row.error(
            f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Write the one that is meant."
        )
    if (number := as_number(text)) is not None:
        return number
    if need_number:
        raise cell.row.error(
            f"the {cell.column} {text[:40]!r} is not a number, which this --level needs. Write a "
            "number, leave the cell empty, or use --level nominal."
        )
    return as_category(text)


def _refuse_repeats(ratings: Sequence[TableRating], columns: RatingColumns) -> None:
    first_of_item: dict[tuple[str, ...], TableRating] = {}
    first_of_rater: dict[tuple[tuple[str, ...], str], TableRating] = {}
    for rating in ratings:
        if (first := first_of_rater.setdefault((rating.item, rating.rater), rating)) is not rating:
            raise rating.row.error(
                f"{rating.rater} already rated this item on {first.row.place}. Delete one row or, "
                "if the items differ, add the column that tells them apart as another --item."
            )
        if (first := first_of_item.setdefault(rating.item, rating)).photo != rating.photo:
            raise rating.row.error(
                f"this item has another {columns.photo} on {first.row.place}. "
                f"Add --item {columns.photo}."
            )


def _warn_of_words_among_numbers(values: Sequence[float | str]) -> None:
    words = [value for value in values if isinstance(value, str)]
    if 0 < len(words) < len(values) / 2:
        log.warning(
            "%s value(s) among the numbers are words, and count as answers (%s). If they stand "
            "for no rating, empty those cells.",
            f"{len(words):,}",
            _some(words),
        )


def _some(texts: Iterable[str]) -> str:
    distinct = [text[:40] for text in dict.fromkeys(texts)]
    return ", ".join(distinct[:_EXAMPLES_SHOWN] + ["..."] * (len(distinct) > _EXAMPLES_SHOWN))
