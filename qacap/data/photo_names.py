"""Finding the photo that a file names, though a person or a program has respelt the name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize
from urllib.parse import parse_qs, unquote, urlsplit

from qacap.data.cells import is_rounded_number, name_key
from qacap.errors import QacapError
from qacap.photos.opening import PHOTO_SUFFIXES, is_photo_name

# VizWiz's file numbers are not its ids, so only COCO's are read.
_COCO_NAME = re.compile(r"(?:coco_[a-z]+\d{4}_)?(\d{1,30})")
_ADDRESS = re.compile(r"(?:https?|s3|gs|file)://[^\[\]]*|/data/(?:upload|local-files)/.*")
# Label Studio puts eight hex digits before an upload's name. Eight plain digits may be a date.
_UPLOAD = re.compile(r"(?:.*\bupload/(?:\d+/)?|(?!\d{8}))[\da-f]{8}-(?P<name>[^/]+)")


@dataclass(frozen=True, slots=True)
class PhotoName:
    """A photo's name or path, in the parts that are compared."""

    typed: str
    folders: tuple[str, ...]
    stem: str
    suffix: str
    # What all spellings of the stem share: as it stands, and then as it was before an upload.
    keys: tuple[str, ...]

    def shared_folders(self, other: "PhotoName") -> int:
        """How many folders are the same, counted from the photo's own outwards."""
        pairs = zip(reversed(self.folders), reversed(other.folders), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def ends_like(self, other: "PhotoName") -> bool:
        return self.shared_folders(other) == min(len(self.folders), len(other.folders))

    def likeness(self, other: "PhotoName") -> tuple[int, ...]:
        """Of several names that fit, the one for which this is greatest is meant."""
        same = self.stem == other.stem, self.suffix == other.suffix, self.typed == other.typed
        return self.shared_folders(other), *same


@lru_cache(maxsize=4096)
def parse_name(name: str) -> PhotoName:
    name = name.strip()
    if _ADDRESS.fullmatch(name):
        address = urlsplit(name)
        name = parse_qs(address.query).get("d", [unquote(address.path)])[0]
    # macOS stores an accent apart from its letter, and spreadsheets do not.
    typed = normalize("NFC", name).replace("\\", "/").removeprefix("./")
    *folders, last = typed.casefold().split("/")
    stem, suffix = _split_suffix(last)
    if upload := _UPLOAD.fullmatch(typed.casefold()):
        return PhotoName(typed, (), stem, suffix, (_key(stem), _key(_split_suffix(upload[1])[0])))
    return PhotoName(typed, tuple(filter(None, folders)), stem, suffix, (_key(stem),))


class PhotoListing:
    """The photos under a folder. A name's folders must agree with those of a photo below it."""

    def __init__(self, folder: Path, photos: Iterable[Path]) -> None:
        self._by_key: dict[str, list[tuple[Path, PhotoName]]] = defaultdict(list)
        self._folders: set[tuple[str, ...]] = set()
        self.photos = dict.fromkeys(photos)
        for photo in self.photos:
            own = parse_name(photo.relative_to(folder).as_posix())
            self._by_key[own.keys[0]].append((photo, own))
            self._folders.add(own.folders[-1:])

    def find(self, name: str) -> Path | None:
        """Return the photo that a name means, even without its folder, suffix or first zeros."""
        wanted = parse_name(name)
        fits = [
            each for each in self._by_key.get(wanted.keys[0], []) if self._fits(each[1], wanted)
        ]
        if not fits and len(wanted.keys) > 1:
            fits = self._by_key.get(wanted.keys[1], [])
        if not fits and is_rounded_number(name):
            raise QacapError(
                f"{name} is a photo's name that a spreadsheet has rounded. Write the name with its "
                "suffix, such as .jpg, so that it stays text."
            )
        best = max((own.likeness(wanted) for _, own in fits), default=None)
        found = {photo: own.typed for photo, own in fits if own.likeness(wanted) == best}
        if len(found) > 1:
            first, second, *_ = found.values()
            raise QacapError(f"{name} could be {first} or {second}. Give its whole path.")
        return next(iter(found), None)

    def _fits(self, own: PhotoName, wanted: PhotoName) -> bool:
        # A folder that is not here may be the top one, under an earlier name.
        is_elsewhere = wanted.folders and not own.folders and wanted.folders[-1:] in self._folders
        is_namesake = name_key(own.stem) == name_key(wanted.stem)
        return is_namesake and own.ends_like(wanted) and not is_elsewhere


def photos_under(folder: Path) -> list[Path]:
    """The photos in a folder and its subfolders, in name order and without hidden files."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if is_photo_name(file.name)
        and not file.is_dir()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]


def id_in_name(name: str) -> int | None:
    """The id that a name spells, such as 974 for COCO_val2014_000000000974.jpg."""
    found = _COCO_NAME.fullmatch(name_key(parse_name(name).stem))
    return int(found[1]) if found else None


def _split_suffix(name: str) -> tuple[str, str]:
    stem, dot, ending = name.rpartition(".")
    return (stem, dot + ending) if dot + ending in PHOTO_SUFFIXES else (name, "")


def _key(stem: str) -> str:
    """An upload also loses its punctuation, and its spaces become underscores."""
    return re.sub(r"[^-\w.]", "", name_key(stem).replace(" ", "_"))
