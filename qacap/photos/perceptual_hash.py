"""A hash that changes little when a photo is resized, squashed or saved again.

Checkpoints store these hashes, so a change here needs a new version of that record.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_SIDE = 48
_FREQUENCIES = 12
HASH_BYTES = _FREQUENCIES**2 // 8
# The cosine transform's lowest frequencies, (_FREQUENCIES, _SIDE). Frequency 0 is left out,
# because a bright sky above dark ground is common to so many photos.
_COSINES = np.cos(np.pi / _SIDE * np.outer(np.arange(1, _FREQUENCIES + 1), np.arange(_SIDE) + 0.5))


def perceptual_hash(photo: Image.Image) -> bytes:
    """One bit for each of an opened photo's lowest frequencies: whether it is above the median."""
    small = photo.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    # Rounded, so that the bits of a blank photo do not depend on the processor's rounding errors.
    spectrum = (_COSINES @ np.asarray(small) @ _COSINES.T).round(3)
    return np.packbits(spectrum > np.median(spectrum)).tobytes()


def differing_bits(hashes: NDArray[np.uint8], other: bytes) -> NDArray[np.int64]:
    """Count the bits by which each row of `hashes`, (photos, HASH_BYTES), differs from `other`."""
    counts = np.bitwise_count(hashes ^ np.frombuffer(other, np.uint8))
    return np.asarray(counts.sum(axis=1, dtype=np.int64))
