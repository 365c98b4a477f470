"""A chosen photo and its noisy views, remembered so that going back to one is instant."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from cachetools import TTLCache
from PIL import Image

from qacap.compare import Comparer, Comparison
from qacap.errors import QacapError
from qacap.images import PhotoSource, open_photo
from qacap.noise import Distortion
from qacap.safety.policy import DEFAULT_POLICY, Policy
from qacap.ui.pairs import PAIRS
from qacap.ui.pictures import Picture
from qacap.ui.uploads import KEEP_SECONDS

_REMEMBERED_VIEWS = 256


@dataclass(frozen=True)
class ChosenPhoto:
    """Holds the file, not the pixels: a phone's photo is 50 MB and more when opened."""

    source: PhotoSource
    hash: str
    picture: Picture

    def open(self) -> Image.Image:
        if isinstance(self.source, str) and not Path(self.source).exists():
            raise QacapError("The upload has been deleted, for your privacy. Choose it again.")
        return open_photo(self.source)


@dataclass(frozen=True)
class View:
    picture: Picture
    comparison: Comparison


@dataclass(frozen=True)
class Wanted:
    photo: ChosenPhoto
    distortion: Distortion | None
    pair: str

    def open(self) -> Image.Image:
        pixels = self.photo.open()
        return self.distortion.apply(pixels) if self.distortion else pixels

    @property
    def key(self) -> Hashable:
        return self.photo.hash, self.distortion, self.pair


class Views:
    def __init__(self, policy: Policy = DEFAULT_POLICY) -> None:
        self.policy = policy
        self.comparers = {name: Comparer(pair.models, policy) for name, pair in PAIRS.items()}
        self._recent: TTLCache[Hashable, View] = TTLCache(_REMEMBERED_VIEWS, KEEP_SECONDS)
        self._lock = threading.Lock()

    def recall(self, wanted: Wanted) -> View | None:
        with self._lock:
            return self._recent.get(wanted.key)

    def make(self, wanted: Wanted) -> View:
        if known := self.recall(wanted):
            return known
        pixels = wanted.open()
        picture = Picture.of(pixels) if wanted.distortion else wanted.photo.picture
        view = View(picture, self.comparers[wanted.pair].compare(pixels))
        with self._lock:
            self._recent[wanted.key] = view
        return view

    def forget_old(self) -> None:
        """On its own, the cache drops what has expired only when it is next written to."""
        with self._lock:
            self._recent.expire()
