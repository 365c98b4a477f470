"""Reading tables of systems' captions or answers, and of photos' contexts and questions."""

import json
import logging
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from qacap.caption import Caption
from qacap.data.caption_file import CaptionFile, WrittenCaption, read_caption_file
from qacap.data.cells import (
    cell_values,
    describe_missing,
    is_missing,
    is_nested,
    is_placeholder,
    name_key,
)
from qacap.data.saved_table import Row, column_key
from qacap.data.table_file import read_table
from qacap.errors import QacapError, refuse
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.photos.noise import KINDS, is_own_noise
from qacap.study.creation.photos import (
    PHOTO_TEXTS,
    PhotoFolder,
    PlannedPhoto,
    some_of,
    systems_of,
)
from qacap.study.design import CLEAN

MAX_SYSTEMS = 20
_REFERENCE_COLUMN = re.compile(r"(?:references?|refs?)(?:captions?)?[#.]?\d*")
# These hold one reference a line. In any other, a line break is part of the text.
_PLURAL_COLUMNS = ("references", "refs", "referencecaptions")

log = logging.getLogger(__name__)


def read_captions(
    file: Path, folder: PhotoFolder, known_systems: Collection[str] = ()
) -> list[PlannedPhoto]:
    """Read a table with one caption a row, and check it against the folder of photos."""
    read = read_caption_file(file, known_systems, every_column=True, answers=folder.for_questions)
    if not any(read.systems):
        raise QacapError(f"{file} has no column named system. Add one, or give it as file:{file}.")
    for warning in read.warnings:
        log.warning("%s", warning)
    columns = _other_columns(read)
    photos: dict[str, PlannedPhoto] = {}
    first_rows: dict[tuple[str, str, str], Row] = {}

    def add(entry: WrittenCaption) -> None:
        row = entry.row
        if not (system := within_limit("system", entry.system)):
            raise QacapError(describe_missing("system", ""))
        name, condition = folder.find(entry.image), _condition(entry)
        if (first := first_rows.setdefault((name, condition, system), row)) is not row:
            raise QacapError(
                f"{system} already has a caption of {name} on {first.place}. Keep one."
            )
        photo = photos.setdefault(name, PlannedPhoto(name, named_at=f"{file}, {row.place}: "))
        caption = Caption(within_limit("caption", entry.caption.text), entry.stated_confidence)
        photo.captions.setdefault(condition, {})[system] = caption
        row = replace(row, cells={key: row.cells[column] for column, key in columns.items()})
        _add_context(photo, row)
        references = _references(row, [key for key in row.cells if key not in PHOTO_TEXTS])
        photo.references = list(dict.fromkeys([*photo.references, *references]))

    entries = folder.rows_about_it(read.entries, lambda entry: entry.image)
    _add_rows((entry.row, partial(add, entry)) for entry in entries)
    if empty := [each.row.place for each in entries if not each.caption.text]:
        log.warning(
            "An empty %s counts as no answer: %s, %s.", read.noun, file.name, some_of(empty)
        )
    return list(photos.values())


def add_contexts(file: Path, folder: PhotoFolder, photos: Iterable[PlannedPhoto]) -> None:
    """Give the photos their contexts, questions and answers, from a table or VizWiz-VQA's file."""
    planned = {photo.file: photo for photo in photos}

    def add(row: Row) -> None:
        if is_missing(row.cells["image"]):
            raise QacapError(describe_missing("image", row.cells["image"]))
        if photo := planned.get(folder.find(row.cells["image"])):
            _add_context(photo, row)
            photo.references += _peoples_answers(row)

    columns = [*PHOTO_TEXTS, *["answers"] * folder.for_questions]
    rows = folder.rows_about_it(read_table(file, ("image",), columns), lambda r: r.cells["image"])
    if rows and len(rows[0].cells) == 1:
        raise QacapError(f"{file} needs a column named {' or '.join(PHOTO_TEXTS)}.")
    _add_rows((row, partial(add, row)) for row in rows)


def _other_columns(read: CaptionFile) -> dict[str, str]:
    """The columns that hold a photo's texts or references, each with its plain name."""
    keys = {name: column_key(name) for name in read.unread_columns}
    used = {
        name: key
        for name, key in keys.items()
        if key in PHOTO_TEXTS or (_REFERENCE_COLUMN.fullmatch(key) and not read.has_answers)
    }
    if unused := [name for name in keys if name not in used]:
        log.warning("These columns of %s are not used: %s.", read.path.name, ", ".join(unused))
    return used


def _add_rows(rows: Iterable[tuple[Row, Callable[[], None]]]) -> None:
    # A missing photo is named once, though every system's row has it.
    problems: dict[str, str] = {}
    for row, add in rows:
        try:
            add()
        except QacapError as error:
            problems.setdefault(str(error), str(row.error(str(error))))
    refuse(list(problems.values()))


def within_limit(column: str, text: str) -> str:
    """Return a text that a study may store, or refuse it."""
    if len(text) > MAX_TEXT_LENGTH:
        raise QacapError(f"the {column} is over the limit of {MAX_TEXT_LENGTH:,} characters.")
    return text


def _texts(row: Row, column: str) -> list[str]:
    """The pieces of text in a cell, which may be a list, without any that stand for no value."""
    # The right answer to "How many?" may well be "None".
    has_no_value = is_missing if column == "answer" else is_placeholder
    texts = [text for text in cell_values(row.cells.get(column, "")) if not has_no_value(text)]
    if any(map(is_nested, texts)):
        raise QacapError(f"the {column} is a JSON object. Give its text alone.")
    return texts


def _condition(entry: WrittenCaption) -> str:
    if entry.noise and entry.noise not in KINDS and not is_own_noise(entry.noise):
        raise QacapError(
            f"unknown noise {entry.noise!r}. Leave it empty, or use: {', '.join(KINDS)}."
        )
    return entry.noise or CLEAN


def _add_context(photo: PlannedPhoto, row: Row) -> None:
    for column in PHOTO_TEXTS:
        photo.set_text(column, within_limit(column, "\n".join(_texts(row, column))))


def _peoples_answers(row: Row) -> list[str]:
    """A list of texts, or of objects that each have an answer."""
    cells = cell_values(row.cells.get("answers", ""))
    try:
        answers = [json.loads(each)["answer"] if is_nested(each) else each for each in cells]
    except (ValueError, LookupError):
        raise QacapError("each of the answers must be text, or have the key answer.") from None
    return [within_limit("answer", str(each)) for each in answers]


def _references(row: Row, columns: Iterable[str]) -> list[str]:
    found = []
    for column in columns:
        texts = _texts(row, column)
        if column in _PLURAL_COLUMNS and not is_nested(row.cells[column]):
            texts = [line.strip() for text in texts for line in text.splitlines()]
        found += [within_limit(column, " ".join(text.split())) for text in texts]
    return [text for text in found if not is_placeholder(text)]


def merge_tables(
    tables: Mapping[Path, Sequence[PlannedPhoto]], models: Collection[str], needs_pairs: bool
) -> list[PlannedPhoto]:
    """Each photo once, with the captions that all of the tables give it."""
    systems = _systems(tables, models)
    if len(systems) > MAX_SYSTEMS:
        raise QacapError(f"That is {len(systems)} systems, and the limit is {MAX_SYSTEMS}.")
    if needs_pairs and len(systems) < 2:
        raise QacapError("The table has one system, and this protocol compares two or more.")
    photos: dict[str, PlannedPhoto] = {}
    for its_photos in tables.values():
        for photo in its_photos:
            if (first := photos.setdefault(photo.file, photo)) is not photo:
                _merge_photo(first, photo)
    if needs_pairs:
        refuse(
            [
                f"{photo.named_at}no other system has a caption of {photo.file} to compare with."
                for photo in photos.values()
                if any(len(captions) < 2 for captions in photo.captions.values())
            ]
        )
    return list(photos.values())


def _systems(tables: Mapping[Path, Sequence[PlannedPhoto]], models: Collection[str]) -> set[str]:
    model_keys = set(map(name_key, models))
    systems = set(models)
    for file, photos in tables.items():
        for name in systems_of(photos):
            if name_key(name) in model_keys:
                raise QacapError(f"{name} is both a model and a system in {file}. Rename one.")
            systems.add(name)
    return systems


def _merge_photo(photo: PlannedPhoto, more: PlannedPhoto) -> None:
    for condition, captions in more.captions.items():
        so_far = photo.captions.setdefault(condition, {})
        if twice := sorted(so_far.keys() & captions.keys()):
            raise QacapError(
                f"{more.named_at}{twice[0]} has a caption of {photo.file} in another table too."
            )
        so_far |= captions
    for column, attribute in PHOTO_TEXTS.items():
        photo.set_text(column, getattr(more, attribute))
    photo.references = list(dict.fromkeys([*photo.references, *more.references]))
