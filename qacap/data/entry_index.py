"""Matching the names and ids by which files of captions refer to photos."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from qacap.photos.opening import PHOTO_SUFFIXES

_Value = TypeVar("_Value")
# VizWiz's file numbers are not its ids, so only COCO's are read.
_COCO_NAME = re.compile(r"(?:coco_[a-z]+\d{4}_)?(\d{1,30})(?:\.0)?")


def id_in_name(name: str) -> int | None:
    """The id that a name spells, such as 974 for COCO_val2014_000000000974.jpg."""
    found = _COCO_NAME.fullmatch(_stem(_loose(name)))
    return int(found[1]) if found else None


class EntryIndex(Generic[_Value]):
    """Finds what was said of a photo, whatever the letter case, folder or suffix of its name."""

    def __init__(self, named: Iterable[tuple[str, _Value]]) -> None:
        self._by_stem: dict[str, list[tuple[PurePosixPath, _Value]]] = defaultdict(list)
        self._by_id: dict[int, list[_Value]] = defaultdict(list)
        folders = set()
        for name, value in named:
            loose = _loose(name)
            self._by_stem[_stem(loose)].append((loose, value))
            folders.add(loose.parent)
            if _stem(loose) == str(loose) and (number := id_in_name(name)) is not None:
                self._by_id[number].append(value)
        self._is_one_folder = len(folders) == 1

    def find(self, photo: Path, image_id: int | str | None = None) -> list[_Value]:
        """The values whose names fit the photo best. `image_id` is its id in a data set."""
        wanted = _loose(photo.as_posix())
        fits = [
            ((_shared_folders(name, wanted), name.suffix == wanted.suffix), value)
            for name, value in self._by_stem.get(_stem(wanted), [])
            # In a data set, a bare number is an id, which need not be the file's name.
            if self._may_be(name, wanted, photo) and not (image_id is not None and _is_id(name))
        ]
        if fits:
            best = max(fit for fit, _ in fits)
            return [value for fit, value in fits if fit == best]
        known_as = photo.name if image_id is None else str(image_id)
        if (number := id_in_name(known_as)) is not None:
            return self._by_id.get(number, [])
        return [value for _, value in self._by_stem.get(_loose(known_as).name, [])]

    def _may_be(self, name: PurePosixPath, wanted: PurePosixPath, photo: Path) -> bool:
        if not (name.parent.name and wanted.parent.name) or _shared_folders(name, wanted):
            return True
        # The one folder may have been renamed, unless it still stands beside the photo's.
        return self._is_one_folder and not (photo.parents[1] / name.parent.name).is_dir()


def _loose(name: str) -> PurePosixPath:
    # macOS stores an accent apart from its letter, and spreadsheets do not.
    return PurePosixPath(unicodedata.normalize("NFC", name).strip().casefold().replace("\\", "/"))


def _stem(name: PurePosixPath) -> str:
    return name.stem if name.suffix in PHOTO_SUFFIXES else name.name


def _is_id(name: PurePosixPath) -> bool:
    return str(name).isdecimal()


def _shared_folders(first: PurePosixPath, second: PurePosixPath) -> int:
    pairs = zip(reversed(first.parent.parts), reversed(second.parent.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
