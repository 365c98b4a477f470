"""Ready-made captions or answers: `file:PATH`, or `file:PATH#SYSTEM` for one of several."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import cast

from PIL import Image

from qacap.caption import Caption, Captioner, Request
from qacap.data.caption_file import CaptionFile, WrittenCaption, read_caption_file, split_system
from qacap.data.photo_names import PhotoListing, PhotoName, id_in_name, parse_name, photos_under
from qacap.data.questions import question_key
from qacap.errors import QacapError, SettingError
from qacap.models.naming import FILE, Model, parse_model
from qacap.photos.noise import Change

NOT_IN_FILE = Caption("", notice="No answer: the file has no caption for this photo.")


class FileCaptioner(Captioner):
    """Looks captions up by a photo's file name, so it cannot describe a photo that has none."""

    def __init__(self, name: str, target: str) -> None:
        self.name, (self.file, system) = name, split_system(target)
        self.read = read = _read(self.file)
        entries = read.of_system(system or (name if name in read.systems else ""), FILE)
        self.warnings = read.warnings
        self._noises = {entry.noise for entry in entries}
        self._listing_of = cache(lambda folder: PhotoListing(folder, photos_under(folder)))
        self._by_key: dict[str, list[WrittenCaption]] = defaultdict(list)
        for entry in entries:
            for key in set(parse_name(entry.image).keys):
                self._by_key[key].append(entry)
        self._has_one_folder = len({parse_name(each.image).folders for each in entries}) == 1
        content = sorted((e.image, e.noise or "", e.question + e.caption.text) for e in entries)
        self.fingerprint = hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def describe(self, photo: Image.Image) -> Caption:
        raise QacapError(
            f"{self.name} holds ready-made captions, which it finds by a photo's file name. "
            "It cannot caption a new photo."
        )

    def answer(self, photo: Image.Image, question: str) -> Caption:
        raise QacapError(
            f"{self.name} holds ready-made answers, which it finds by a photo's file name. "
            "It cannot answer about a new photo."
        )

    def look_up(self, request: Request) -> Caption | None:
        """The caption that the file has for a request's photo, which must be a file."""
        among = self._listing_of(request.folder) if request.folder else None
        photo = cast(Path, request.photo)
        return self.find(photo, request.noise, request.image_id, among, request.question)

    def find(
        self,
        photo: Path,
        noise: Change | None = None,
        image_id: int | str | None = None,
        among: PhotoListing | None = None,
        question: str = "",
    ) -> Caption | None:
        """The photo's caption, which may be empty, or None if the file does not list the photo.

        `image_id` is its id in a data set, and `among` lists the folder that the user gave.
        An answer that the file gives without its question is taken for any `question`.
        """
        self._check_noise(noise)
        named = self._named(photo, image_id is not None, among) or self._numbered(photo, image_id)
        found = [each for each in named if (each.noise or "") == (noise.kind if noise else "")]
        if question:
            asked = [
                each for each in found if question_key(each.question) == question_key(question)
            ]
            found = asked or [each for each in found if not each.question]
        severity = getattr(noise, "severity", None)
        found = [each for each in found if each.severity == severity] or [
            each for each in found if None in (each.severity, severity)
        ]
        if len({each.caption.text for each in found}) > 1:
            places = " and ".join(each.row.place for each in found[:2])
            raise QacapError(
                f"{self.file} has more than one {self.read.noun} for {photo.name}, on {places}. "
                "Keep one."
            )
        return found[0].caption if found else None

    def _check_noise(self, noise: Change | None) -> None:
        """Refuse a noise under which the file does not say that its captions were written."""
        if noise and None in self._noises:
            raise SettingError(
                f"{self.file} has no noise column, so its {self.read.noun}s count as those of the "
                f"clean photos. If they were written under {noise.kind}, add that column."
            )
        if (noise.kind if noise else "") not in {kind or "" for kind in self._noises}:
            held = ", ".join(sorted(kind or "none" for kind in self._noises))
            raise SettingError(f"{self.file} has {self.read.noun}s only for these noises: {held}.")

    def _named(self, photo: Path, has_id: bool, among: PhotoListing | None) -> list[WrittenCaption]:
        listing = among if among and photo in among.photos else PhotoListing(photo.parent, [photo])
        own = parse_name(photo.as_posix())
        fits = [
            (parse_name(entry.image).likeness(own)[:3], entry)
            for entry in self._by_key.get(own.keys[0], [])
            # In a data set, a bare number is an id, which need not be the file's name.
            if not (has_id and entry.image.isdecimal())
            and self._may_be_in(parse_name(entry.image), photo)
            and listing.find(entry.image) == photo
        ]
        best = max((likeness for likeness, _ in fits), default=None)
        return [entry for likeness, entry in fits if likeness == best]

    def _may_be_in(self, name: PhotoName, photo: Path) -> bool:
        """The file's one folder may have been renamed, unless it is still beside the photo's."""
        own = parse_name(photo.as_posix())
        if not (name.folders and own.folders) or name.shared_folders(own):
            return True
        return (
            self._has_one_folder and not (photo.parents[1] / Path(name.typed).parent.name).is_dir()
        )

    def _numbered(self, photo: Path, image_id: int | str | None) -> list[WrittenCaption]:
        known_as = photo.name if image_id is None else str(image_id)
        if (number := id_in_name(known_as)) is None and image_id is None:
            return []
        key = parse_name(known_as if number is None else str(number)).keys[0]
        bare = (each for each in self._by_key.get(key, []) if not parse_name(each.image).suffix)
        return [each for each in bare if not parse_name(each.image).folders]


def caption_files_of(models: Iterable[Model]) -> list[Path]:
    """The files that hold the captions of those models that are `file:`."""
    return [
        split_system(each.target)[0] for each in map(parse_model, models) if each.prefix == FILE
    ]


def systems_in(target: str) -> list[str]:
    """The systems whose captions the text after `file:` stands for."""
    file, system = split_system(target)
    return [system] if system else _read(file).systems


def _read(file: Path) -> CaptionFile:
    status = file.stat()
    return _read_unless_changed(file, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read_unless_changed(file: Path, version: tuple[int, ...]) -> CaptionFile:
    return read_caption_file(file, answers=None)
