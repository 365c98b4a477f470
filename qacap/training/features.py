"""Frozen features, computed once for each view of a photo."""

import hashlib
from pathlib import Path

from PIL import Image
from torch import Tensor

from qacap.images import open_photo, photo_hash
from qacap.models.network import Network
from qacap.models.tensor_cache import cached_tensors
from qacap.noise import Noise


class FeatureCache:
    """Keyed by the encoder and the view's pixels, so an entry can never be stale."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._encoder = hashlib.sha256(network.encoder_id.encode()).hexdigest()[:16]
        self._hashes: dict[tuple[Path, Noise | None], str] = {}

    def get(self, path: Path, noise: Noise | None = None) -> Tensor:
        view = None
        if (path, noise) not in self._hashes:
            view = _open_view(path, noise)
            self._hashes[path, noise] = photo_hash(view)
        return cached_tensors(
            f"features/{self._encoder}/{self._hashes[path, noise]}",
            lambda: {"features": self._network.encode(view or _open_view(path, noise))},
        )["features"]


def _open_view(path: Path, noise: Noise | None) -> Image.Image:
    photo = open_photo(path)
    return noise.draw(photo).apply(photo) if noise else photo
