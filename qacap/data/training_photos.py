"""The record of a checkpoint's training photos, by which they are recognised when it is scored."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.errors import PhotoError, QacapError
from qacap.files import read_versioned, write_atomically
from qacap.photos.opening import open_photo

FORMAT_VERSION = 1
RECORD_FILE = "training_photos.json"
_SIDE = 48
_FREQUENCIES = 12
_HASH_BYTES = _FREQUENCIES**2 // 8
# The cosine transform's lowest frequencies, (_FREQUENCIES, _SIDE). Frequency 0 is left out,
# because a bright sky above dark ground is common to so many photos.
_COSINES = np.cos(np.pi / _SIDE * np.outer(np.arange(1, _FREQUENCIES + 1), np.arange(_SIDE) + 0.5))
_NAME_BYTES = 6
_ENTRY_BYTES = _NAME_BYTES + _HASH_BYTES
# Of the hash's 144 bits, about 72 differ between two unrelated photos.
_MOST_BITS_FOR_A_COPY = 24
_MOST_BITS_FOR_A_NAMESAKE = 48
# A name with this many digits, such as Flickr's 2258277193_586949ec62, belongs to one photo.
_FEWEST_DIGITS_IN_A_UNIQUE_NAME = 10


@dataclass(frozen=True)
class PhotoSignature:
    """What a photo is recognised by: hashes of its file's name and of its content."""

    name_hash: bytes
    content_hash: bytes
    has_unique_name: bool

    @classmethod
    def of(cls, path: Path, content_hash: bytes | None = None) -> Self:
        name = path.stem.casefold()
        digits = sum(map(len, re.findall(r"[1-9]\d*", name)))
        return cls(
            hashlib.sha256(name.encode(errors="replace")).digest()[:_NAME_BYTES],
            content_hash or perceptual_hash(open_photo(path)),
            digits >= _FEWEST_DIGITS_IN_A_UNIQUE_NAME,
        )

    def hex(self) -> str:
        """The photo's entry in a record."""
        return (self.name_hash + self.content_hash).hex()


@dataclass(frozen=True)
class TrainingPhotos:
    """The photos that one checkpoint was trained on."""

    entries: NDArray[np.uint8]  # (photos, _ENTRY_BYTES): the name's hash, then the content's

    @classmethod
    def of(cls, entries: Iterable[str]) -> Self:
        packed = bytes.fromhex("".join(entries))
        return cls(np.frombuffer(packed, np.uint8).reshape(-1, _ENTRY_BYTES))

    @classmethod
    def read(cls, checkpoint: Path) -> Self | None:
        """Read the record in a checkpoint's folder, or return None if it has none."""
        file = checkpoint / RECORD_FILE
        if not file.exists():
            return None
        values = read_versioned(file, "training photos", FORMAT_VERSION)
        try:
            return cls.of(values["photos"])
        except (KeyError, TypeError, ValueError):
            raise QacapError(f"{file} is damaged. Restore it, or delete it.") from None

    def includes(self, photo: PhotoSignature) -> bool:
        """Whether this is a training photo, perhaps renamed, resized or saved again."""
        names, contents = self.entries[:, :_NAME_BYTES], self.entries[:, _NAME_BYTES:]
        is_namesake = (names == np.frombuffer(photo.name_hash, np.uint8)).all(axis=1)
        if photo.has_unique_name and is_namesake.any():
            return True
        # Many photos are called 1.jpg or IMG_0001.jpg, so such a name only widens the match.
        most_bits = np.where(is_namesake, _MOST_BITS_FOR_A_NAMESAKE, _MOST_BITS_FOR_A_COPY)
        return bool((_differing_bits(contents, photo.content_hash) <= most_bits).any())


def record_training_photos(checkpoint: Path, photos: Iterable[Path], *started_from: Path) -> None:
    """Record these photos in a checkpoint's folder, with those of the ones it started from."""
    earlier = filter(None, map(TrainingPhotos.read, started_from))
    entries = {entry.tobytes() for record in earlier for entry in record.entries}
    for path in photos:
        # A photo that cannot be opened was not trained on.
        with suppress(PhotoError):
            signature = PhotoSignature.of(path)
            entries.add(signature.name_hash + signature.content_hash)
    record = {"format_version": FORMAT_VERSION, "photos": sorted(map(bytes.hex, entries))}
    write_atomically(checkpoint / RECORD_FILE, (json.dumps(record) + "\n").encode())


def perceptual_hash(photo: Image.Image) -> bytes:
    """One bit for each of an opened photo's lowest frequencies: whether it is above the median.

    It changes little when a photo is resized, squashed or saved again. Checkpoints store these
    hashes, so a change here needs a new `FORMAT_VERSION`.
    """
    small = photo.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    # Rounded, so that the bits of a blank photo do not depend on the processor's rounding errors.
    spectrum = (_COSINES @ np.asarray(small) @ _COSINES.T).round(3)
    return np.packbits(spectrum > np.median(spectrum)).tobytes()


def _differing_bits(hashes: NDArray[np.uint8], other: bytes) -> NDArray[np.int64]:
    """Count the bits by which each row of `hashes`, (photos, _HASH_BYTES), differs from `other`."""
    counts = np.bitwise_count(hashes ^ np.frombuffer(other, np.uint8))
    return np.asarray(counts.sum(axis=1, dtype=np.int64))
