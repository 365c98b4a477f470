"""Finding the photos that a model was trained or calibrated on, on which it scores too well."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from qacap.data.training_photos import PhotoSignature, TrainingPhotos, perceptual_hash
from qacap.engine import System
from qacap.errors import PhotoError
from qacap.models.cache import Shelf, View, code_hash
from qacap.models.checkpoint import UNTUNED, find_checkpoint
from qacap.photos.opening import photo_hash
from qacap.safety.calibration import PIXEL_HASH_DIGITS, Calibration

# A photo's perceptual hash, and the hash of its pixels.
_HASHES = Shelf("hashes", TypeAdapter(tuple[str, str]), lambda: code_hash("data/training_photos"))


class SeenPhotos:
    """Recognises these photos by their content, whatever their files and folder are called."""

    def __init__(self, photos: Sequence[Path], cache: bool = True) -> None:
        self._photos, self._cache = photos, cache
        self._signatures: dict[Path, tuple[PhotoSignature, str]] = {}

    def trained_on(self, system: System) -> set[Path]:
        model = system.model
        if model.prefix or model.source == UNTUNED:
            return set()
        if (record := TrainingPhotos.read(find_checkpoint(model.source))) is None:
            return set()
        return {path for path, (own, _) in self.signatures().items() if record.includes(own)}

    def fitted_on(self, calibration: Calibration, data: str, split: str) -> set[Path]:
        """Formats 1 and 2 record only the folders on whose dev splits they were fitted."""
        if not calibration.photos:
            is_same = data in calibration.data and split in ("dev", "all")
            return set(self._photos) if is_same else set()
        record, originals = TrainingPhotos.of(calibration.photos), set(calibration.originals)
        return {
            path
            for path, (own, pixels) in self.signatures().items()
            if pixels[:PIXEL_HASH_DIGITS] in originals or record.includes(own)
        }

    def signatures(self) -> dict[Path, tuple[PhotoSignature, str]]:
        """Each readable photo's signature, and the hash of its pixels."""
        for path in () if self._signatures else self._photos:
            # Whoever captions an unreadable photo names it.
            with suppress(PhotoError):
                content, pixels = _hashes(View(path, cached=self._cache))
                self._signatures[path] = PhotoSignature.of(path, bytes.fromhex(content)), pixels
        return self._signatures


def trained_on_note(trained_on: Mapping[str, Collection[object]], photos: int) -> str:
    """Say how many of the photos each model was trained on, and what became of them."""
    counts = [
        f"{Path(model).name} was trained on {len(own):,} of these {photos:,} photos."
        for model, own in trained_on.items()
        if own
    ]
    if not counts:
        return ""
    if len({photo for own in trained_on.values() for photo in own}) < photos:
        return " ".join([*counts, "They are left out of the main figures."])
    return " ".join([*counts, "No other photo is left, so the figures are too good."])


def _hashes(view: View) -> tuple[str, str]:
    return _HASHES.get(view, lambda: (perceptual_hash(view.open()).hex(), photo_hash(view.open())))
