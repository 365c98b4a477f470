"""The three ways to lay out ratings: one a row, a column for each rater, or one for each item."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.data.ratings.values import as_number
from qacap.data.table import Row, SavedTable, open_table
from qacap.data.table.cells import is_placeholder, name_key
from qacap.data.table.header import MissingColumnsError, column_key
from qacap.errors import QacapError, SettingError

# People add such rows and columns to a spreadsheet of ratings.
_SUMMARIES = frozenset(
    {"mean", "average", "avg", "median", "mode", "total", "grandtotal", "sum", "count", "sd"}
    | {"stdev", "std", "min", "max", "majority", "consensus", "agreement"}
)
_REMARKS = frozenset({"note", "notes", "comment", "comments", "remarks", "unnamed:0"})
_LONGEST_SCALE = 5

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
class RatingCell:
    """Where one rating stands. A rater or an item is named by a cell of the row or by `column`."""

    row: Row
    column: str
    item_columns: Sequence[str]  # none if `column` is the item
    rater_column: str | None  # None if `column` is the rater

    @property
    def text(self) -> str:
        return self.row.cells[self.column]


def read_rating_cells(file: Path, columns: RatingColumns) -> Iterator[RatingCell]:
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
    rows = table.rows([*columns.names, *value_columns])
    for row in _without_summaries(rows, [*item_columns, *filter(None, [rater_column])]):
        for column in value_columns:
            yield RatingCell(row, column, item_columns, rater_column)


def _find_raters(table: SavedTable, columns: RatingColumns) -> list[str]:
    """Every other column, unless one of them is plainly something else."""
    taken = {*map(column_key, columns.names), *_SUMMARIES, *_REMARKS}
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
