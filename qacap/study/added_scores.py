"""Scores that are added to a study after it is made: a researcher's own, and photo match."""

import io
import logging
import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from qacap.data.caption_file import PHOTO_COLUMN, noise_in, photo_columns
from qacap.data.cells import is_placeholder, name_key
from qacap.data.photo_names import PhotoListing
from qacap.data.ratings import as_number, decimal_mark, refuse_unclear_number
from qacap.data.saved_table import Row, SavedTable, column_key
from qacap.data.table_file import open_table
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError
from qacap.metrics.intervals import Floats
from qacap.photos.opening import open_photo
from qacap.study import Progress, unwatched
from qacap.study.creation.blinding import blind
from qacap.study.design import CLEAN
from qacap.study.snapshot import FrozenCaption, read_materials, read_picture
from qacap.study.wording import counted

MAX_SCORES = 30
# Columns that say which caption a row is about, or how it was made.
_NOT_SCORES = (
    *PHOTO_COLUMN,
    "system",
    "model",
    "caption",
    "question",
    "answer",
    "noise",
    "severity",
    "seed",
    "format_version",
    "index",
)

log = logging.getLogger(__name__)


def read_scores(file: Path, captions: Sequence[FrozenCaption]) -> dict[str, Floats]:
    """Each column of numbers, with a value or else NaN for each of the `captions`."""
    table = open_table(file, [PHOTO_COLUMN])
    if not any(any(cells) for _, cells in table.records):
        raise QacapError(f"{file} has a header, but no scores.")
    finder, names = _CaptionFinder(table, captions), _score_columns(table)
    scores = np.full((len(names), len(captions)), np.nan)
    rows, first_rows = table.rows([*finder.columns, *names]), dict[int, Row]()
    marks = {name: decimal_mark(_bare(row.cells[name]) for row in rows) for name in names}
    # A column whose own numbers leave it open follows the others, if they agree.
    shown = {*marks.values()} - {""} or {"."}
    usual = shown.pop() if len(shown) == 1 else ""
    for row in rows:
        values = np.array([_score(row, name, marks[name] or usual) for name in names])
        for place in finder.places(row):
            first = first_rows.setdefault(place, row)
            if first is not row and not np.array_equal(scores[:, place], values, equal_nan=True):
                raise row.error(f"this caption has other scores on {first.place}. Keep one row.")
            scores[:, place] = values
    if not first_rows:
        example = captions[0]
        raise QacapError(
            f"No row of {file} is about a caption of this study: {finder.first_miss}. Its first "
            f"caption is by the system {example.system}, of the image {example.view.photo.file}."
        )
    if missing := len(captions) - len(first_rows):
        lacking = f"{file.name} has no row for {counted(missing, 'caption')} of the study."
        unused = f" A row was not used: {finder.first_miss}." if finder.first_miss else ""
        log.warning("%s%s", lacking, unused)
    return dict(zip(names, scores, strict=True))


def add_photo_match(database: SqliteFile, name: str, progress: Progress = unwatched) -> str:
    """Measure and store how well each caption fits the picture that raters saw, unless known."""
    from qacap.evaluation.photo_match import photo_match
    from qacap.evidence.gathering import embed_view
    from qacap.models.cache import View

    frozen = read_materials(database, name)
    if frozen.study.protocol.rates_answers:
        raise QacapError("Photo match is a score of captions, and this study rates answers.")
    wanted = [each for each in frozen.captions if each.photo_match is None and each.text.strip()]
    by_view = [(view, list(its)) for view, its in groupby(wanted, lambda each: each.view)]
    for done, (view, its_captions) in enumerate(by_view):
        progress("Matching captions to photos", done, len(by_view))
        picture = open_photo(Image.open(io.BytesIO(read_picture(database, view))))
        embedding = embed_view(View(picture, None, cached=False))
        matches = [(photo_match(each.text, embedding), each.id) for each in its_captions]
        with database.writing() as db:
            db.conn.executemany("update captions set photo_match = ? where id = ?", matches)
    return f"Added the photo match of {counted(len(wanted), 'caption')}. The report now has it."


class _CaptionFinder:
    """A row names a photo, and a system or a caption or both. No noise means the clean one."""

    def __init__(self, table: SavedTable, captions: Sequence[FrozenCaption]) -> None:
        self._image = next(filter(None, photo_columns(table)))
        self._system, self._text, self._noise = (
            next(iter(table.named(names)), "")
            for names in (("system", "model"), ("caption",), ("noise",))
        )
        if not (self._system or self._text) and len({each.system for each in captions}) > 1:
            raise QacapError(f"{table.file} needs a column named system or caption.")
        self.columns = [
            each for each in (self._image, self._system, self._text, self._noise) if each
        ]
        self._captions, self._by_photo = captions, dict[Path, list[int]]()
        for place, caption in enumerate(captions):
            self._by_photo.setdefault(Path(caption.view.photo.file), []).append(place)
        self._listing = PhotoListing(Path(), self._by_photo)
        self.first_miss = ""

    def places(self, row: Row) -> list[int]:
        photo = self._listing.find(row.cells[self._image])
        found = {at: self._captions[at] for at in (self._by_photo[photo] if photo else [])}
        name = row.cells[self._image]
        miss = f"the study has no photo {name}" if name else "no photo is named"
        noise = noise_in(row.cells.get(self._noise, "")) or CLEAN
        system, text = row.cells.get(self._system), row.cells.get(self._text)
        for cause, fits in (
            (f"the study has no noise {noise}", lambda each: each.view.condition == noise),
            (
                f"the study has no system {system}",
                lambda each: system is None or name_key(each.system) == name_key(system),
            ),
            # A score of other words is no score of what the raters read.
            ("the captions differ", lambda each: text is None or blind(each.text) == blind(text)),
        ):
            miss = cause if found else miss
            found = {at: each for at, each in found.items() if fits(each)}
        if not found and not self.first_miss:
            self.first_miss = f"on {row.place}, {miss}"
        return list(found)


def _score_columns(table: SavedTable) -> list[str]:
    others = {*map(column_key, _NOT_SCORES), "unnamed:0"}
    names = []
    for name in table.names:
        cells = [each for each in table.sample(name, 200) if not is_placeholder(each)]
        unread = [each for each in cells if as_number(_bare(each)) is None]
        if column_key(name) in others or not cells:
            continue
        if 2 * len(unread) < len(cells):
            names.append(name)
        elif len(unread) < len(cells) or not any(map(str.isalpha, unread[0])):
            log.warning("The column %s is left out: %r is not a number.", name, unread[0][:40])
    if not names:
        raise QacapError(f"{table.file} has no column of numbers to take as a score.")
    if len(names) > MAX_SCORES:
        raise QacapError(f"{table.file} has {len(names)} scores, and the limit is {MAX_SCORES}.")
    return names


def _bare(cell: str) -> str:
    return cell.removesuffix("%").rstrip()


def _score(row: Row, column: str, decimals: str) -> float:
    if is_placeholder(cell := row.cells[column]):
        return math.nan
    refuse_unclear_number(row, _bare(cell), decimals)
    if (number := as_number(_bare(cell))) is None:
        raise row.error(f"the {column} is {cell[:40]!r}, which is not a number.")
    return number / 100 if cell.endswith("%") else number
