"""Ready-made captions as a captioner: `file:PATH`, or `file:PATH#SYSTEM` for one of several."""

import hashlib
import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.data.caption_file import WrittenCaption, read_caption_file, split_system
from qacap.data.entry_index import EntryIndex
from qacap.errors import QacapError, SettingError
from qacap.models.naming import FILE, Model, parse_model
from qacap.photos.noise import Change

NOT_IN_FILE = Caption("", notice="No answer: the file has no caption for this photo.")


class FileCaptioner(Captioner):
    """Looks captions up by a photo's file name, so it cannot describe a photo that has none."""

    def __init__(self, name: str, target: str) -> None:
        self.name, (self.file, system) = name, split_system(target)
        entries = _read(self.file)
        systems = list(dict.fromkeys(entry.system for entry in entries))
        if system or len(systems) > 1:
            entries = [entry for entry in entries if entry.system == (system or name)]
        if not entries:
            raise SettingError(
                f"{self.file} has captions by {', '.join(map(repr, systems))}. "
                f"Choose one, as in file:{self.file}#{systems[0]}."
            )
        self.names_noise = any(entry.noise is not None for entry in entries)
        self._kinds = {entry.noise or "" for entry in entries}
        self._names = EntryIndex((entry.image, entry) for entry in entries)
        content = sorted((each.image, each.noise or "", each.caption.text) for each in entries)
        self.fingerprint = hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def describe(self, photo: Image.Image) -> Caption:
        raise QacapError(
            f"{self.name} holds ready-made captions, which it finds by a photo's file name. "
            "It cannot caption a new photo."
        )

    def find(
        self, photo: Path, noise: Change | None = None, image_id: int | str | None = None
    ) -> Caption | None:
        """The photo's caption, which may be empty, or None if the file does not list the photo."""
        if self.names_noise and (noise.kind if noise else "") not in self._kinds:
            held = ", ".join(sorted(kind or "none" for kind in self._kinds))
            raise SettingError(f"{self.file} has captions only for these noises: {held}.")
        found = [each for each in self._names.find(photo, image_id) if self._fits(each, noise)]
        severity = getattr(noise, "severity", None)
        found = [each for each in found if each.severity == severity] or [
            each for each in found if None in (each.severity, severity)
        ]
        if len({each.caption.text for each in found}) > 1:
            raise QacapError(f"{self.file} has more than one caption for {photo.name}. Keep one.")
        return found[0].caption if found else None

    def _fits(self, entry: WrittenCaption, noise: Change | None) -> bool:
        return not self.names_noise or (entry.noise or "") == (noise.kind if noise else "")


def caption_files_of(models: Iterable[Model]) -> list[Path]:
    """The files that hold the captions of those models that are `file:`."""
    return [
        split_system(each.target)[0] for each in map(parse_model, models) if each.prefix == FILE
    ]


def systems_in(target: str) -> list[str]:
    """The systems whose captions the text after `file:` stands for."""
    file, system = split_system(target)
    return [system] if system else list(dict.fromkeys(entry.system for entry in _read(file)))


def _read(file: Path) -> list[WrittenCaption]:
    status = file.stat()
    return _read_unless_changed(file, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read_unless_changed(file: Path, version: tuple[int, ...]) -> list[WrittenCaption]:
    return read_caption_file(file)
