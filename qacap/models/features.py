"""Frozen features, computed once for each view of a photo and read from disk after that."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from PIL import Image
from torch import Tensor
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from qacap.errors import PhotoError
from qacap.files import short_hash
from qacap.models.runtime.tensor_cache import cached_tensors
from qacap.photos.noise import VIEWS_VERSION, Change, open_view
from qacap.photos.opening import file_hash

log = logging.getLogger(__name__)


class Encoder(Protocol):
    @property
    def encoder_id(self) -> str: ...

    def encode(self, photo: Image.Image) -> Tensor: ...


class FeatureCache:
    """Keyed by the encoder, the file's bytes and the noise, so a known view is never decoded."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._folder = short_hash(f"{encoder.encoder_id} {VIEWS_VERSION}")
        self._hashes: dict[Path, str] = {}

    def hash(self, path: Path) -> str:
        if path not in self._hashes:
            self._hashes[path] = file_hash(path)
        return self._hashes[path]

    def get(self, path: Path, noise: Change | None = None) -> Tensor:
        return cached_tensors(
            f"features/{self._folder}/{short_hash(repr(noise))}/{self.hash(path)}",
            lambda: {"features": self._encoder.encode(open_view(path, noise))},
        )["features"]

    def fill(
        self, paths: Iterable[Path], noises: Sequence[Change | None], quiet: bool = False
    ) -> list[Path]:
        """Compute every view that is not on disk. Name and return the unreadable photos."""
        unreadable = []
        with logging_redirect_tqdm([logging.getLogger("qacap")]):
            for path in tqdm(paths, "Features", unit="photo", disable=quiet, delay=1):
                try:
                    for noise in noises:
                        self.get(path, noise)
                except PhotoError as error:
                    log.warning("%s: %s", path, error)
                    unreadable.append(path)
        return unreadable
