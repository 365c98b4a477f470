"""The folder of a study's photos, and the data set that it may belong to."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import get_args

from qacap.data import has_split, read_split
from qacap.data.caption_table import is_caption_table
from qacap.data.photo import CaptionedPhoto, Split
from qacap.data.photo_names import PhotoNames
from qacap.data.table import read_table
from qacap.errors import QacapError
from qacap.photos.opening import is_photo_name

_DataSet = dict[Split, list[CaptionedPhoto]]


class PhotoFolder:
    """Names are looked up in a listing, so no table can reach a file outside the folder."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise QacapError(f"The photo folder {path} does not exist.")
        self.path = path
        found = (file.relative_to(path) for file in path.rglob("*") if not file.is_dir())
        self.files = sorted(
            file.as_posix()
            for file in found
            if is_photo_name(file.name) and not any(part.startswith(".") for part in file.parts)
        )
        if not self.files:
            raise QacapError(f"There are no photos in {path}.")
        for file in self.files:
            if any("\ud800" <= each <= "\udfff" for each in file):
                raise QacapError(f"The name {file!a} in {path} is not valid text. Rename the file.")
        self._names = PhotoNames(self.files)

    def find(self, name: str) -> str:
        """The file that a table means, which may leave out its folder, suffix or letter case."""
        if (file := self._names.find(name)) is None:
            raise QacapError(f"there is no photo {name} in {self.path}.")
        return file

    def in_split(self, split: Split) -> list[str]:
        wanted = {photo.path.resolve() for photo in self._data_set.get(split, [])}
        return [file for file in self.files if (self.path / file).resolve() in wanted]

    def in_data_set(self) -> dict[Path, CaptionedPhoto]:
        """What a data set says of each photo, by its resolved path. Empty outside one."""
        splits = self._data_set.values()
        return {photo.path.resolve(): photo for photos in splits for photo in photos}

    @cached_property
    def _data_set(self) -> _DataSet:
        """The folder may be a data set, or its photo folder, such as vizwiz/val."""
        parent = self.path.resolve().parent
        with suppress(OSError):
            # Any CSV file passes for a data set, and one beside the folder is seldom meant as one.
            if not is_caption_table(parent) and (data_set := _read_data_set(parent)):
                return data_set
        if is_caption_table(self.path) and any(map(_is_study_table, self.path.iterdir())):
            return {}
        return _read_data_set(self.path)


def _read_data_set(folder: Path) -> _DataSet:
    with suppress(QacapError):
        splits = [split for split in get_args(Split) if has_split(folder, split)]
        return {split: read_split(folder, split) for split in splits}
    return {}


def _is_study_table(file: Path) -> bool:
    """Such a table holds systems' captions, which must not be taken for references."""
    with suppress(QacapError):
        is_text = file.suffix.lower() in (".csv", ".tsv", ".txt")
        return is_text and bool(read_table(file, ("image", "system", "caption")))
    return False
