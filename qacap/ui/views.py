"""A chosen photo and its noisy views, remembered so that going back to one is instant."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cachetools import TTLCache
from PIL import Image

from qacap.compare import Comparer, Comparison
from qacap.errors import QacapError
from qacap.images import PhotoSource, open_photo
from qacap.noise import Distortion
from qacap.ui.pictures import Picture
from qacap.ui.uploads import KEEP_SECONDS

_REMEMBERED_VIEWS = 256


@dataclass(frozen=True)
class ChosenPhoto:
    """Holds the file, not the pixels: a phone's photo is 50 MB and more when opened."""

    source: PhotoSource
    hash: str

    def open(self) -> Image.Image:
        if isinstance(self.source, str) and not Path(self.source).exists():
            raise QacapError("The upload has been deleted, for your privacy. Choose it again.")
        return open_photo(self.source)


@dataclass(frozen=True)
class View:
    picture: Picture
    comparison: Comparison


class Views:
    def __init__(self, models: Sequence[str]) -> None:
        self.comparer = Comparer(models)
        self._recent: TTLCache[tuple[str, Distortion | None], View]
        self._recent = TTLCache(_REMEMBERED_VIEWS, KEEP_SECONDS)
        self._lock = threading.Lock()

    def recall(self, photo: ChosenPhoto, distortion: Distortion | None) -> View | None:
        with self._lock:
            return self._recent.get((photo.hash, distortion))

    def make(self, photo: ChosenPhoto, distortion: Distortion | None) -> View:
        if known := self.recall(photo, distortion):
            return known
        pixels = distortion.apply(photo.open()) if distortion else photo.open()
        view = View(Picture.of(pixels), self.comparer.compare(pixels))
        with self._lock:
            self._recent[photo.hash, distortion] = view
        return view

    def forget_old(self) -> None:
        """On its own, the cache drops what has expired only when it is next written to."""
        with self._lock:
            self._recent.expire()
