"""Joining the captions of several tables into one plan."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from qacap.data.table.cells import name_key
from qacap.errors import QacapError
from qacap.study.creation.plan import PHOTO_TEXTS, PlannedPhoto, refuse, systems_of
from qacap.study.creation.tables import MAX_SYSTEMS


def merge_tables(
    tables: Mapping[Path, Sequence[PlannedPhoto]], models: Collection[str], needs_pairs: bool
) -> list[PlannedPhoto]:
    """Each photo once, with the captions that all of the tables give it."""
    _check_systems(tables, models)
    photos: dict[str, PlannedPhoto] = {}
    for its_photos in tables.values():
        for photo in its_photos:
            if (first := photos.setdefault(photo.file, photo)) is not photo:
                _add(first, photo)
    if needs_pairs:
        refuse(
            [
                f"{photo.named_at}no other system has a caption of {photo.file} to compare with."
                for photo in photos.values()
                if any(len(captions) < 2 for captions in photo.captions.values())
            ]
        )
    return list(photos.values())


def _check_systems(tables: Mapping[Path, Sequence[PlannedPhoto]], models: Collection[str]) -> None:
    model_keys = set(map(name_key, models))
    systems = set(models)
    for file, photos in tables.items():
        for name in systems_of(photos):
            if name_key(name) in model_keys:
                raise QacapError(f"{name} is both a model and a system in {file}. Rename one.")
            systems.add(name)
    if (count := len(systems)) > MAX_SYSTEMS:
        raise QacapError(f"That is {count} systems, and the limit is {MAX_SYSTEMS}.")


def _add(photo: PlannedPhoto, more: PlannedPhoto) -> None:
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
