"""People's reference captions: in a file for `qacap score`, or in a table beside their photos."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from qacap.data import coco
from qacap.data.caption_file import PHOTO_COLUMN, photo_columns, text_column
from qacap.data.cells import (
    cell_values,
    describe_missing,
    is_missing,
    is_nested,
    is_placeholder,
)
from qacap.data.photo import SPLIT_NAMES, CaptionedPhoto, Split, parse_split, split_by_name
from qacap.data.photo_names import PhotoListing, photos_under
from qacap.data.saved_table import MissingColumnsError, Row, SavedTable
from qacap.data.table_file import open_table, read_table_text
from qacap.errors import QacapError, SettingError
from qacap.files import MAX_JSON_BYTES, load_json

ImageId = int | str

_TABLE_NAMES = ("captions.csv", "captions.tsv", "captions.txt")
# A Hugging Face image folder has one of these, at its top or in a folder for each split.
_METADATA_NAMES = ("metadata.jsonl", "metadata.csv")
_REFERENCE_COLUMNS = ("caption", "captions", "text", "description", "reference", "references")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class ReferenceFile:
    """Each image's usable captions, perhaps none, by its id; and the id of each file's name."""

    captions: dict[ImageId, tuple[str, ...]]
    ids_by_name: dict[str, ImageId] = field(default_factory=dict)
    # If there are any, the captions are people's answers to them.
    questions: dict[ImageId, CaptionedPhoto] = field(default_factory=dict)


def read_references(file: Path) -> ReferenceFile:
    """Read COCO's caption layout, {id: captions}, or a table."""
    if file.suffix.lower() in _TABLE_SUFFIXES:
        return _references_in_table(file)
    content = load_json(
        file, read_table_text(file, MAX_JSON_BYTES), object_pairs_hook=_joining_repeats
    )
    if isinstance(content, list):
        if content and isinstance(content[0], dict) and {"question", "answers"} <= {*content[0]}:
            raise SettingError(f"{file} holds questions and their answers. Add --task questions.")
        return _references_in_table(file)
    if isinstance(content, dict) and content and not content.keys() & {"images", "annotations"}:
        return ReferenceFile({key: _captions(file, key, given) for key, given in content.items()})
    images = coco.captions_by_image(content, file)
    return ReferenceFile(
        {image: tuple(each.usable) for image, each in images.items()},
        {each.file_name: image for image, each in images.items() if each.file_name},
    )


def _references_in_table(file: Path) -> ReferenceFile:
    table = open_table(file, [PHOTO_COLUMN, (*_REFERENCE_COLUMNS, "annotator")])
    name, image_id = photo_columns(table)
    caption = text_column(table, _REFERENCE_COLUMNS, "the references")
    captions: dict[ImageId, tuple[str, ...]] = {}
    ids_by_name: dict[str, ImageId] = {}
    for row in table.rows(list(filter(None, [name, image_id, caption]))):
        if is_missing(image := row.cells[image_id or name]):
            raise row.error(describe_missing(image_id or name, image))
        texts = (text for text in texts_in(row, caption) if not is_placeholder(text))
        captions[image] = (*captions.get(image, ()), *texts)
        ids_by_name |= {row.cells[name]: image} if name else {}
    return ReferenceFile(captions, ids_by_name)


def _joining_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """An id that is given twice has both captions, where JSON would keep only the last."""
    if len(values := dict(pairs)) == len(pairs):
        return values
    joined: dict[str, list[object]] = {}
    for key, value in pairs:
        joined.setdefault(key, []).extend(_as_list(value))
    return {key: values[key] if len(each) == 1 else each for key, each in joined.items()}


def _captions(file: Path, image: str, given: object) -> tuple[str, ...]:
    texts = []
    for each in _as_list(given):
        # pycocoevalcap's own input has {"caption": "..."} in place of the text.
        text = each.get("caption", each) if isinstance(each, dict) else each
        if not isinstance(text, str | None):
            raise QacapError(
                f"{file} is not in COCO's caption layout, and what it gives for {image!r} is not "
                "a caption or a list of captions."
            )
        is_left_out = isinstance(each, dict) and (
            each.get("is_rejected") or each.get("is_precanned")
        )
        if text and text.strip() and not is_left_out:
            texts.append(text)
    return tuple(texts)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def is_reference_table(folder: Path) -> bool:
    """Say whether a folder has a table that could hold its photos' references."""
    return bool(_tables(folder))


def has_references(folder: Path, ignored: Collection[Path]) -> bool:
    """Whether a table other than the `ignored` ones may hold the photos' references."""
    return any(
        _may_hold_references(each) for each in _tables(folder) if each.resolve() not in ignored
    )


def is_unsplit_image_folder(folder: Path) -> bool:
    """Whether it is a Hugging Face image folder that puts none of its photos in a split."""
    tables = _tables(folder)
    return (
        [(table.parent, _is_metadata(table)) for table in tables] == [(folder, True)]
        and not _split_folders(folder)
        and not _open(tables[0]).named(["split"])
    )


def read_reference_table(folder: Path, split: Split) -> list[CaptionedPhoto]:
    tables = _tables(folder)
    for table, rival in pairwise(tables):
        if table.parent == rival.parent:
            raise QacapError(
                f"Both {table} and {rival.name} could hold the captions. Name the right one "
                "captions.csv, and move or rename the other."
            )
    return [photo for table in tables for photo in _read_photos(table, folder, split)]


def _read_photos(file: Path, folder: Path, split: Split) -> list[CaptionedPhoto]:
    table, finder = _open(file), PhotoFinder(file.parent)
    image, caption = "image", "caption"
    if _is_metadata(file):
        image = photo_columns(table)[0]
        caption = text_column(table, _REFERENCE_COLUMNS, "the references")
    split_folders = _split_folders(folder) if _is_metadata(file) else {}
    paths: dict[str, Path] = {}
    captions: dict[Path, list[str]] = defaultdict(list)
    first_seen: dict[Path, tuple[Split, int]] = {}
    for row in table.rows([image, caption, "split"]):
        for column, text in row.cells.items():
            if is_placeholder(text) if column == caption else is_missing(text):
                raise row.error(describe_missing(column, text))
        name = row.cells[image]
        if name not in paths:
            paths[name] = finder.find(name, row)
        path = paths[name]
        row_split = split_of(row, path, split_folders)
        first_split, first_line = first_seen.setdefault(path, (row_split, row.line))
        if row_split != first_split:
            raise row.error(
                f"{name} is in {row_split} here, but in {first_split} on line {first_line}. "
                "Give a photo one split."
            )
        if row_split == split:
            captions[path] += texts_in(row, caption)
    return [CaptionedPhoto(path, tuple(texts)) for path, texts in captions.items()]


def _open(table: Path) -> SavedTable:
    if _is_metadata(table):
        return open_table(table, [("file_name", "image"), _REFERENCE_COLUMNS])
    return open_table(table, ["image", "caption"])


def _is_metadata(table: Path) -> bool:
    return table.name.lower() in _METADATA_NAMES


def _may_hold_references(table: Path) -> bool:
    """One that is named as a table of captions counts even so, so that its fault is reported."""
    try:
        _open(table)
    except MissingColumnsError:
        return table.name.lower() in _TABLE_NAMES
    return True


def _tables(folder: Path) -> list[Path]:
    files = _contents(folder)
    in_splits = (file for each in _split_folders(folder) for file in _contents(each))
    return (
        [file for file in files if file.name.lower() in _TABLE_NAMES]
        or [file for file in files if _is_metadata(file) and _may_hold_references(file)]
        or [file for file in in_splits if _is_metadata(file)]
        or [file for file in files if file.suffix.lower() in (".csv", ".tsv")]
    )


def _split_folders(folder: Path) -> dict[Path, Split]:
    named = ((path, SPLIT_NAMES.get(path.name.lower())) for path in _contents(folder))
    return {path: split for path, split in named if split and path.is_dir()}


def _contents(folder: Path) -> list[Path]:
    # macOS leaves a hidden "._" twin beside each file that it copies to another system.
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


class PhotoFinder:
    """Finds a table's photos, which are beside it or in a folder named images."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._photo_folders = [path for path in _contents(folder) if path.name.lower() == "images"]

    def find(self, name: str, row: Row) -> Path:
        name = name.replace("\\", "/")
        places = [folder / name for folder in (self._folder, *self._photo_folders)]
        found = [path for path in dict.fromkeys(places) if path.is_file()]
        if len(found) > 1:
            raise row.error(f"{name} could be {found[0]} or {found[1]}. Remove or rename one.")
        if found:
            return found[0]
        try:
            if respelt := self._listing.find(name):
                return respelt
        except QacapError as error:
            raise row.error(str(error)) from None
        # A missing photo keeps its likeliest path, so that whoever opens it can name it.
        return places[0] if "/" in name else places[-1]

    @cached_property
    def _listing(self) -> PhotoListing:
        return PhotoListing(self._folder, photos_under(self._folder))


def texts_in(row: Row, column: str) -> list[str]:
    texts = cell_values(row.cells[column])
    if any(map(is_nested, texts)):
        raise row.error(f"the {column} is a JSON object. Give its text alone.")
    return [" ".join(text.split()) for text in texts]


def split_of(row: Row, path: Path, split_folders: dict[Path, Split]) -> Split:
    if "split" not in row.cells:
        own = (split for folder, split in split_folders.items() if path.is_relative_to(folder))
        return next(own, None) or split_by_name(path.name)
    try:
        return parse_split(row.cells["split"])
    except SettingError as error:
        raise row.error(str(error)) from None
