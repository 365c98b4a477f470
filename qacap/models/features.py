"""Frozen features, computed once for each view of a photo and read from disk after that."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Protocol

from PIL import Image
from torch import Tensor
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from qacap.errors import PhotoError
from qacap.files import short_hash
from qacap.models.cache import View, cache_folder
from qacap.models.runtime.lanes import LANES, side_by_side
from qacap.models.runtime.tensor_cache import cached_tensors
from qacap.photos.noise import VIEWS_VERSION, Change, open_view
from qacap.photos.opening import file_hash

log = logging.getLogger(__name__)


class Encoder(Protocol):
    @property
    def encoder_id(self) -> str: ...

    @property
    def encode_batch_size(self) -> int: ...

    def encode_batch(self, photos: Sequence[Image.Image]) -> Tensor: ...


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
        return self._cached(
            self.hash(path), noise, lambda: self._encoder.encode_batch([open_view(path, noise)])[0]
        )

    def holds(self, view: View) -> bool:
        return bool(view.file_hash and self._is_stored(view.file_hash, view.noise))

    def of_views(self, views: Sequence[View]) -> list[Tensor]:
        """Those that are not on disk are encoded in one batch, and kept if they are cached."""
        encoder_id = self._encoder.encoder_id
        missing = [v for v in views if not (self.holds(v) or encoder_id in v.features)]
        batch = self._encoder.encode_batch([view.open() for view in missing]) if missing else None
        encoded: dict[View, Tensor] = (
            {} if batch is None else dict(zip(missing, batch.cpu(), strict=True))
        )

        for view in missing:
            if not view.file_hash:
                view.features[encoder_id] = encoded[view]

        def encode(view: View) -> Tensor:
            if view in encoded:
                return encoded[view].clone()
            return self._encoder.encode_batch([view.open()])[0]  # its file is damaged

        return [
            self._cached(view.file_hash, view.noise, partial(encode, view))
            if view.file_hash
            else view.features[encoder_id]
            for view in views
        ]

    def fill(
        self, paths: Iterable[Path], noises: Sequence[Change | None], quiet: bool = False
    ) -> list[Path]:
        """Compute every view that is not on disk. Name and return the unreadable photos."""
        unreadable: list[Path] = []
        remaining = iter(tqdm(paths, "Features", unit="photo", disable=quiet, delay=1))
        with logging_redirect_tqdm([logging.getLogger("qacap")]), ThreadPoolExecutor() as pool:
            while batch := list(islice(remaining, max(LANES, self._encoder.encode_batch_size))):
                for noise in noises:
                    readable = [path for path in batch if path not in unreadable]
                    opening = {
                        path: pool.submit(self._missing_view, path, noise) for path in readable
                    }
                    views = {}
                    for path, opened in opening.items():
                        try:
                            if view := opened.result():
                                views[path] = view
                        except PhotoError as error:
                            log.warning("%s: %s", path, error)
                            unreadable.append(path)
                    if views:
                        self._store(views, noise)
        return unreadable

    def _missing_view(self, path: Path, noise: Change | None) -> Image.Image | None:
        return None if self._is_stored(self.hash(path), noise) else open_view(path, noise)

    def _is_stored(self, file_hash: str, noise: Change | None) -> bool:
        return (cache_folder() / f"{self._key(file_hash, noise)}.safetensors").exists()

    def _store(self, views: Mapping[Path, Image.Image], noise: Change | None) -> None:
        photos, size = list(views.values()), self._encoder.encode_batch_size
        batches = side_by_side(
            partial(self._encoder.encode_batch, photos[at : at + size])
            for at in range(0, len(photos), size)
        )
        encoded = (features for batch in batches for features in batch.cpu())
        for path, features in zip(views, encoded, strict=True):
            self._cached(self.hash(path), noise, features.clone)

    def _cached(self, file_hash: str, noise: Change | None, encode: Callable[[], Tensor]) -> Tensor:
        return cached_tensors(self._key(file_hash, noise), lambda: {"features": encode()})[
            "features"
        ]

    def _key(self, file_hash: str, noise: Change | None) -> str:
        return f"features/{self._folder}/{short_hash(repr(noise))}/{file_hash}"
