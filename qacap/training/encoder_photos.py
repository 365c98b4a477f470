"""The photos on which a vision encoder is trained. They need no captions."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from qacap.data import read_split
from qacap.data.photo import CaptionedPhoto
from qacap.errors import PhotoError, QacapError
from qacap.photos.opening import is_photo_name, open_photo

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json")


log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class LitPhoto(CaptionedPhoto):
    dark_twin: Path  # a real photo of the same scene, in too little light


def read_encoder_photos(folder: Path, limit: int | None) -> Sequence[CaptionedPhoto]:
    """Read a data set's train split, a folder of photos alone, or `normal/` with its `dark/`."""
    if (folder / "normal").is_dir() and (folder / "dark").is_dir():
        lit = _photos_in(folder / "normal")[:limit]
        if not lit or not all((folder / "dark" / path.name).is_file() for path in lit):
            raise QacapError(f"In {folder}, each photo of normal/ needs one of its name in dark/.")
        return [LitPhoto(path, (), dark_twin=folder / "dark" / path.name) for path in lit]
    has_table = any(path.suffix.lower() in _TABLE_SUFFIXES for path in folder.glob("*"))
    if not has_table and (plain := _photos_in(folder)):
        return [CaptionedPhoto(path, ()) for path in plain[:limit]]
    return read_split(folder, "train", limit)


def files_of(photo: CaptionedPhoto) -> list[Path]:
    """The photo's file, and then its real twin's if it has one."""
    return [photo.path, photo.dark_twin] if isinstance(photo, LitPhoto) else [photo.path]


def without_unreadable(photos: Sequence[CaptionedPhoto]) -> list[CaptionedPhoto]:
    """Name each photo that cannot be opened, and return the rest."""
    with ThreadPoolExecutor() as pool:
        return list(compress(photos, pool.map(_is_readable, photos)))


def _is_readable(photo: CaptionedPhoto) -> bool:
    for path in files_of(photo):
        try:
            open_photo(path)
        except PhotoError as error:
            log.warning("%s: %s", path, error)
            return False
    return True


def _photos_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if is_photo_name(path.name))
