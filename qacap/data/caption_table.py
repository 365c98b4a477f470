"""A folder of photos with a plain table of image, caption and perhaps split."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from qacap.data.photo import CaptionedPhoto, Split
from qacap.data.photo_names import PhotoNames
from qacap.data.splits import parse_split, split_by_name
from qacap.data.table import Row, open_table, read_table
from qacap.data.table.cells import (
    cell_values,
    describe_missing,
    is_missing,
    is_nested,
    is_placeholder,
)
from qacap.data.table.header import MissingColumnsError
from qacap.errors import QacapError, SettingError
from qacap.photos.opening import is_photo_name

_TABLE_NAMES = ("captions.csv", "captions.tsv", "captions.txt")
_COLUMNS = ("image", "caption")


def is_caption_table(folder: Path) -> bool:
    """Say whether a folder has a table of its photos' captions."""
    return bool(_tables(folder))


def has_references(folder: Path, ignored: Collection[Path]) -> bool:
    """Whether a table other than the `ignored` ones may hold the photos' references."""
    return any(
        _may_hold_references(each) for each in _tables(folder) if each.resolve() not in ignored
    )


def _may_hold_references(table: Path) -> bool:
    """One that is named as a table of captions counts even so, so that its fault is reported."""
    try:
        open_table(table, _COLUMNS)
    except MissingColumnsError:
        return table.name.lower() in _TABLE_NAMES
    return True


def read_caption_table(folder: Path, split: Split) -> list[CaptionedPhoto]:
    table, *rivals = _tables(folder)
    if rivals:
        raise QacapError(
            f"Both {table} and {rivals[0].name} could hold the captions. Name the right one "
            "captions.csv, and move or rename the other."
        )
    finder = _PhotoFinder(folder)
    paths: dict[str, Path] = {}
    captions: dict[Path, list[str]] = defaultdict(list)
    first_seen: dict[Path, tuple[Split, int]] = {}
    for row in read_table(table, _COLUMNS, optional=["split"]):
        for column, text in row.cells.items():
            if is_placeholder(text) if column == "caption" else is_missing(text):
                raise row.error(describe_missing(column, text))
        name = row.cells["image"]
        if name not in paths:
            paths[name] = finder.find(row)
        path = paths[name]
        row_split = _split_of(row, path)
        first_split, first_line = first_seen.setdefault(path, (row_split, row.line))
        if row_split != first_split:
            raise row.error(
                f"{name} is in {row_split} here, but in {first_split} on line {first_line}. "
                "Give a photo one split."
            )
        if row_split == split:
            captions[path] += _captions_of(row)
    return [CaptionedPhoto(path, tuple(texts)) for path, texts in captions.items()]


def _tables(folder: Path) -> list[Path]:
    files = _contents(folder)
    named = [file for file in files if file.name.lower() in _TABLE_NAMES]
    return named or [file for file in files if file.suffix.lower() in (".csv", ".tsv")]


def _contents(folder: Path) -> list[Path]:
    # macOS leaves a hidden "._" twin beside each file that it copies to another system.
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


class _PhotoFinder:
    """Finds a table's photos, which are beside it or in a folder named images."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._photo_folders = [path for path in _contents(folder) if path.name.lower() == "images"]

    def find(self, row: Row) -> Path:
        name = row.cells["image"].replace("\\", "/")
        places = [folder / name for folder in (self._folder, *self._photo_folders)]
        found = [path for path in dict.fromkeys(places) if path.is_file()]
        if len(found) > 1:
            raise row.error(f"{name} could be {found[0]} or {found[1]}. Remove or rename one.")
        if found:
            return found[0]
        try:
            if respelt := self._listing.find(name):
                return self._folder / respelt
        except QacapError as error:
            raise row.error(str(error)) from None
        # A missing photo keeps its likeliest path, so that whoever opens it can name it.
        return places[0] if "/" in name else places[-1]

    @cached_property
    def _listing(self) -> PhotoNames:
        files = (file for file in self._folder.rglob("*") if is_photo_name(file.name))
        return PhotoNames(file.relative_to(self._folder).as_posix() for file in files)


def _captions_of(row: Row) -> list[str]:
    texts = cell_values(row.cells["caption"])
    if any(map(is_nested, texts)):
        raise row.error("the caption is a JSON object. Give its text alone.")
    return [" ".join(text.split()) for text in texts]


def _split_of(row: Row, path: Path) -> Split:
    if "split" not in row.cells:
        return split_by_name(path.name)
    try:
        return parse_split(row.cells["split"])
    except SettingError as error:
        raise row.error(str(error)) from None
