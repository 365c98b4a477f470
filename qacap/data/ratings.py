"""Reading a table of ratings made with any tool, with a row or a column for each rater."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.data.cells import (
    NARROWED,
    Spellings,
    cell_values,
    describe_missing,
    is_missing,
    is_placeholder,
    is_rounded_number,
    name_key,
)
from qacap.data.saved_table import MissingColumnsError, Row, SavedTable, column_key
from qacap.data.table_file import open_table
from qacap.errors import QacapError, SettingError

_EXAMPLES_SHOWN = 5
# People add such rows and columns to a spreadsheet of ratings.
_SUMMARIES = frozenset(
    {"mean", "average", "avg", "median", "mode", "total", "grandtotal", "sum", "count", "sd"}
    | {"stdev", "std", "min", "max", "majority", "consensus", "agreement"}
)
_REMARKS = frozenset({"note", "notes", "comment", "comments", "remarks", "unnamed:0"})
_LONGEST_SCALE = 5
# How MTurk, Toloka, Prolific, Qualtrics, Label Studio and qacap mark work that is not to be used.
_STATUS_COLUMN = re.compile(r".*status|approval|review")
_UNWANTED_STATUS = re.compile(
    r"reject(?:ed)?|returned|timedout|screenedout|expired|cancell?ed|excluded|spam|surveypreview|"
    r"automatictie"
)
_UNWANTED_COLUMN = re.compile(
    r"(?:is|was)?(?:reject(?:ed)?|exclude|excluded|cancell?ed)|rejectiontime"
)
_NO = frozenset({"0", "false", "f", "no", "n"})
# Survey tools and statistics programs store "no answer" or "don't know" as one of these.
_MISSING_CODES = frozenset({77, 88, 97, 98, 99, 888, 998, 999, 9999, -9, -77, -88, -98, -99, -999})
_TOP_OF_A_SCALE = 11
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2}|e-\d{3})?", re.ASCII | re.I)
_AS_ASCII = NARROWED | {ord("\N{MINUS SIGN}"): ord("-")}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RatingColumns:
    """The columns of a table of ratings. Without `value`, raters or items each have their own."""

    item: Sequence[str]
    rater: Sequence[str]
    value: str | None
    photo: str | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        named = [*self.item, *self.rater, *filter(None, [self.value])]
        if len(set(map(name_key, named))) < len(named):
            raise SettingError("--item, --rater and --value must name different columns.")
        if self.value and len(self.rater) != 1:
            raise SettingError("--value needs one --rater, the column that says who rated.")
        if not self.value and len(self.rater) == 1 and len(self.item) == 1:
            raise SettingError(
                "Add --value. If each rater has a column, repeat --rater for each. If each item "
                "has one, repeat --item."
            )

    @property
    def names(self) -> list[str]:
        optional = filter(None, (self.value, self.photo, self.group))
        return list(dict.fromkeys([*self.item, *self.rater, *optional]))


@dataclass(frozen=True, slots=True)
class _RatingCell:
    """Where one rating stands. A rater or an item is named by a cell of the row or by `column`."""

    row: Row
    column: str
    item_columns: Sequence[str]  # none if `column` is the item
    rater_column: str | None  # None if `column` is the rater

    @property
    def text(self) -> str:
        return self.row.cells[self.column]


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
    cells = _with_values(list(_read_rating_cells(file, columns)), columns)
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
    _refuse_missing_codes(ratings)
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


def _with_values(cells: list[_RatingCell], columns: RatingColumns) -> list[_RatingCell]:
    counts = Counter(cell.text for cell in cells)
    has_no_value = _missing_test(counts)
    if missing := {text: count for text, count in counts.items() if has_no_value(text)}:
        what = f"row(s) with no {columns.value}" if columns.value else "cell(s) with no rating"
        marks = _some(text or "empty" for text in missing)
        log.warning("Left out %s %s (%s).", f"{sum(missing.values()):,}", what, marks)
    return [cell for cell in cells if cell.text not in missing]


def _value(cell: _RatingCell, need_number: bool) -> float | str:
    text = cell.text
    if need_number:
        refuse_unclear_number(cell.row, text)
    if (number := as_number(text)) is not None:
        return number
    if need_number:
        raise cell.row.error(
            f"the {cell.column} {text[:40]!r} is not a number, which this --level needs. Write a "
            "number, leave the cell empty, or use --level nominal."
        )
    return _as_category(text)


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


def _refuse_missing_codes(ratings: Sequence[TableRating]) -> None:
    numbers = {each.value for each in ratings if not isinstance(each.value, str)}
    scale = numbers - _MISSING_CODES
    # -1 is a rating only on a scale that has a 0, or that is as long below it as above.
    if (rest := scale - {-1}) and min(rest) >= 1 and max(rest) > 2:
        scale = rest
    if len(scale) < 2 or min(scale) < -5 or max(scale) > _TOP_OF_A_SCALE:
        return
    if odd := next((each for each in ratings if each.value in numbers - scale), None):
        raise odd.row.error(
            f"{odd.value:g} is off the other ratings' scale of {min(scale):g} to {max(scale):g}, "
            "and looks like a code for no answer. Empty the cells that hold it."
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


def _read_rating_cells(file: Path, columns: RatingColumns) -> Iterator[_RatingCell]:
    try:
        table = open_table(file, columns.names)
    except MissingColumnsError as error:
        advice = " If each rater has a column, leave out --rater and --value."
        lacks_both = columns.value and {*columns.rater, columns.value} <= set(error.missing)
        raise QacapError(f"{error}{advice if lacks_both else ''}") from None
    if len(columns.rater) == 1:
        (rater_column,) = columns.rater
        item_columns = columns.item if columns.value else ()
        value_columns = [columns.value] if columns.value else list(columns.item)
    else:
        rater_column, item_columns = None, columns.item
        value_columns = list(columns.rater) or _find_raters(table, columns)
    marks = _status_columns(table, columns)
    rows = _without_unwanted(table.rows([*columns.names, *value_columns, *marks]), marks)
    for row in _without_summaries(rows, [*item_columns, *filter(None, [rater_column])]):
        for column in value_columns:
            yield _RatingCell(row, column, item_columns, rater_column)


def _status_columns(table: SavedTable, columns: RatingColumns) -> list[str]:
    """One that the user has named is data, as in --by status."""
    named = set(map(column_key, columns.names))
    return [
        name
        for name in table.names
        if (key := column_key(name)) not in named
        and (_STATUS_COLUMN.fullmatch(key) or _UNWANTED_COLUMN.fullmatch(key))
    ]


def _without_unwanted(rows: list[Row], marks: Sequence[str]) -> list[Row]:
    for column in marks:
        found = {row.cells[column] for row in rows}
        if _STATUS_COLUMN.fullmatch(column_key(column)):
            unwanted = {text for text in found if _UNWANTED_STATUS.fullmatch(column_key(text))}
        else:
            unwanted = {t for t in found if not is_placeholder(t) and name_key(t) not in _NO}
        kept = [row for row in rows if row.cells[column] not in unwanted]
        if unwanted:
            count, said = f"{len(rows) - len(kept):,}", _some(sorted(unwanted))
            log.warning("Left out %s row(s) whose %s is %s.", count, column, said)
        rows = kept
    return rows


def _find_raters(table: SavedTable, columns: RatingColumns) -> list[str]:
    """Every other column, unless one of them is plainly something else."""
    taken = {
        *map(column_key, [*columns.names, *_status_columns(table, columns)]),
        *_SUMMARIES,
        *_REMARKS,
    }
    names = [name for name in table.names if column_key(name) not in taken]
    rows = _without_summaries(table.rows([*columns.item, *names]), columns.item, quiet=True)
    filled = {n: [r.cells[n] for r in rows if not is_placeholder(r.cells[n])] for n in names}
    raters = [name for name in names if filled[name]]
    if len(raters) < 2 or not _are_alike([filled[name] for name in raters]):
        raise SettingError(
            f"The other columns of {table.file} do not all look like raters: {', '.join(names)}. "
            "Name each rater's column with --rater. If each row is one rating, give --rater and "
            "--value."
        )
    log.info("Read each of these columns as a rater: %s.", ", ".join(raters))
    return raters


def _are_alike(columns: list[list[str]]) -> bool:
    """Raters all write numbers, or share their words. A column that counts the rows is no rater."""
    numbers = [[as_number(text) for text in texts] for texts in columns]
    if any(map(_counts_rows, numbers)):
        return False
    are_numeric = [2 * column.count(None) < len(column) for column in numbers]
    if any(are_numeric):
        return all(are_numeric)
    words = [set(map(name_key, texts)) for texts in columns]
    return all(sum(bool(own & other) for other in words) > 1 for own in words)


def _counts_rows(numbers: list[float | None]) -> bool:
    counts = ([*range(first, first + len(numbers))] for first in (0, 1))
    return len(numbers) > _LONGEST_SCALE and any(numbers == count for count in counts)


def _without_summaries(rows: list[Row], labels: Sequence[str], quiet: bool = False) -> list[Row]:
    """Leave out rows such as Mean and Total at the foot of the table."""
    end = len(rows)
    while end and any(column_key(rows[end - 1].cells[n]).rstrip(":") in _SUMMARIES for n in labels):
        end -= 1
    if end < len(rows) and not quiet:
        log.warning("Left out the table's own summary, from %s on.", rows[end].place)
    return rows[:end]


def as_number(text: str) -> float | None:
    """4, 4.0 and 4,0 are one number."""
    plain = text.translate(_AS_ASCII)
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None


def decimal_mark(texts: Iterable[str]) -> str:
    """The decimal mark that these numbers show, or "". A point outweighs a comma."""
    plain = (text.translate(_AS_ASCII) for text in texts)
    clear = "".join(
        text for text in plain if _NUMBER.fullmatch(text) and not _MAYBE_THOUSANDS.fullmatch(text)
    )
    return next((mark for mark in ".," if mark in clear), "")


def refuse_unclear_number(row: Row, text: str, decimals: str = ".") -> None:
    """1,200 may be over a thousand, and so may 1.200 unless `decimals` follow a point."""
    plain = text.translate(_AS_ASCII)
    if _MAYBE_THOUSANDS.fullmatch(plain) and plain[-4] != decimals:
        whole, other, rest = plain[:-4], "." if "," in plain else ",", plain[-3:]
        raise row.error(
            f"{text} could be {whole}{rest} or {whole}{other}{rest}. Write the one that is meant."
        )


def _as_category(text: str) -> str:
    """Yes and yes are one category, and so is a list of choices in any order."""
    choices = sorted(map(name_key, cell_values(text)))
    return choices[0] if len(choices) == 1 else json.dumps(choices, ensure_ascii=False)


def _missing_test(counts: Mapping[str, int]) -> Callable[[str], bool]:
    """Choose the test for no value: None is none among numbers, and an answer among words."""
    given = {text: count for text, count in counts.items() if not is_placeholder(text)}
    numbers = sum(count for text, count in given.items() if as_number(text) is not None)
    return is_placeholder if 2 * numbers >= sum(given.values()) else is_missing
