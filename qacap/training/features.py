"""Frozen features on disk, computed once for each view of a photo."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from qacap.files import write_atomically
from qacap.images import open_photo, photo_hash
from qacap.models.network import Network
from qacap.noise import Noise


class FeatureCache:
    """Keyed by the encoder and the view's pixels, so an entry can never be stale."""

    def __init__(self, network: Network) -> None:
        root = Path(os.environ.get("QACAP_CACHE") or user_cache_path("qacap"))
        encoder = hashlib.sha256(network.encoder_id.encode()).hexdigest()[:16]
        self._folder = root / "features" / encoder
        self._network = network
        self._files: dict[tuple[Path, Noise | None], Path] = {}

    def get(self, path: Path, noise: Noise | None = None) -> Tensor:
        if (path, noise) in self._files:
            return load_file(self._files[path, noise])["features"]
        view = open_photo(path)
        if noise:
            view = noise.draw(view).apply(view)
        file = self._folder / f"{photo_hash(view)}.safetensors"
        try:
            features = load_file(file)["features"]
        except (FileNotFoundError, SafetensorError):
            features = self._network.encode(view).cpu().contiguous()
            write_atomically(file, save({"features": features}))
        self._files[path, noise] = file
        return features
