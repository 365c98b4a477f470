"""Reading a table of systems' captions, or of photos' page contexts."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

from qacap.caption import Caption
from qacap.data.table import Row, read_table
from qacap.errors import QacapError
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.photos.noise import KINDS
from qacap.study.creation.folder import PhotoFolder
from qacap.study.creation.plan import PlannedPhoto, refuse
from qacap.study.design import CLEAN

MAX_SYSTEMS = 20
_REQUIRED = ("image", "system", "caption")
_REFERENCES = ("references", "reference", *(f"reference_{number}" for number in range(1, 11)))
_OPTIONAL = ("confidence", "context", "noise", *_REFERENCES)


def read_captions(file: Path, folder: PhotoFolder, in_pairs: bool) -> list[PlannedPhoto]:
    rows = read_table(file, _REQUIRED, _OPTIONAL)
    if not rows:
        raise QacapError(f"{file} has a header, but no captions.")
    photos: dict[str, PlannedPhoto] = {}
    first_rows: dict[tuple[str, str, str], Row] = {}
    spellings: dict[str, str] = {}

    def add(row: Row) -> None:
        _check_cells(row, _REQUIRED)
        name, system, condition = folder.find(row.cells["image"]), row.cells["system"], _noise(row)
        if (usual := spellings.setdefault(system.casefold(), system)) != system:
            raise QacapError(f"the system {system} is spelt {usual} above. Use one spelling.")
        if (first := first_rows.setdefault((name, condition, system), row)) is not row:
            raise QacapError(
                f"{system} already has a caption of {name} on line {first.line}. Keep one."
            )
        photo = photos.setdefault(name, PlannedPhoto(name, named_at=f"{file}, line {row.line}: "))
        caption = Caption(row.cells["caption"], _confidence(row))
        photo.captions.setdefault(condition, {})[system] = caption
        _add_context(photo, row)
        photo.references = list(dict.fromkeys([*photo.references, *_references(row)]))

    _for_each(rows, add)
    if len(spellings) > MAX_SYSTEMS:
        raise QacapError(f"{file} has {len(spellings)} systems, and the limit is {MAX_SYSTEMS}.")
    if in_pairs:
        _refuse_lone_captions(photos, first_rows, len(spellings))
    return list(photos.values())


def add_contexts(file: Path, folder: PhotoFolder, photos: Iterable[PlannedPhoto]) -> None:
    planned = {photo.file: photo for photo in photos}

    def add(row: Row) -> None:
        _check_cells(row, ["image"])
        if photo := planned.get(folder.find(row.cells["image"])):
            _add_context(photo, row)

    _for_each(read_table(file, ("image", "context")), add)


def _for_each(rows: Iterable[Row], add: Callable[[Row], None]) -> None:
    # A missing photo is named once, though every system's row has it.
    problems: dict[str, str] = {}
    for row in rows:
        try:
            add(row)
        except QacapError as error:
            problems.setdefault(str(error), str(row.error(str(error))))
    refuse(list(problems.values()))


def _refuse_lone_captions(
    photos: dict[str, PlannedPhoto], rows: dict[tuple[str, str, str], Row], systems: int
) -> None:
    if systems < 2:
        raise QacapError("The table has one system, and this protocol compares two or more.")
    refuse(
        [
            str(row.error(f"no other system has a caption of {name} to compare with this one."))
            for (name, condition, _), row in rows.items()
            if len(photos[name].captions[condition]) < 2
        ]
    )


def _check_cells(row: Row, required: Iterable[str]) -> None:
    for column in required:
        if not row.cells[column]:
            raise QacapError(f"the {column} is empty. Fill it in, or delete the row.")
    for column, text in row.cells.items():
        if len(text) > MAX_TEXT_LENGTH:
            raise QacapError(f"the {column} is over the limit of {MAX_TEXT_LENGTH:,} characters.")


def _noise(row: Row) -> str:
    given = row.cells.get("noise", "")
    kind = "-".join(given.lower().replace("_", " ").split())
    if kind in ("", CLEAN, "clean"):
        return CLEAN
    if kind not in KINDS:
        raise QacapError(f"unknown noise {given!r}. Leave it empty, or use: {', '.join(KINDS)}.")
    return kind


def _confidence(row: Row) -> float | None:
    given = row.cells.get("confidence", "")
    if given.lower() in ("", "nan", "na", "n/a", "null", "none"):
        return None
    try:
        # Between 0 and 1, a comma can only be a decimal point.
        number = float(given.replace(",", ".").removesuffix("%"))
    except ValueError:
        number = math.nan
    share = number / 100 if given.endswith("%") else number
    if not 0 <= share <= 1:
        raise QacapError(f"the confidence must be from 0 to 1, or end in %, not {given!r}.")
    return share


def _add_context(photo: PlannedPhoto, row: Row) -> None:
    context = row.cells.get("context", "")
    if context and photo.context not in ("", context):
        raise QacapError(
            f"{photo.file} has another context above. For two contexts, copy the photo under a "
            "second name."
        )
    photo.context = context or photo.context


def _references(row: Row) -> list[str]:
    several, *single = (row.cells.get(column, "") for column in _REFERENCES)
    return [" ".join(text.split()) for text in [*several.splitlines(), *single] if text.strip()]
