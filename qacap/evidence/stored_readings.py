"""Readings of a data set's photos, kept in the cache folder. A visitor's never are."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from qacap.evidence.layout import in_reading_order
from qacap.evidence.ocr import MODELS_VARIABLE
from qacap.evidence.text import READER_VERSION, scan_photo
from qacap.files import short_hash, write_atomically
from qacap.models.runtime.tensor_cache import cache_folder
from qacap.photos.noise import VIEWS_VERSION, Change, open_view
from qacap.photos.opening import file_hash
from qacap.reading import PhotoReading

_FORMAT = TypeAdapter(PhotoReading)


def stored_reading(path: Path, change: Change | None = None) -> PhotoReading:
    """Read one view of a photo file, unless it has been read before."""
    reader = f"{READER_VERSION} {os.environ.get(MODELS_VARIABLE)} {VIEWS_VERSION} {change!r}"
    file = cache_folder() / "readings" / short_hash(reader) / f"{file_hash(path)}.json"
    with suppress(OSError, ValidationError):
        return in_reading_order(_FORMAT.validate_json(file.read_bytes()))
    scan = scan_photo(open_view(path, change))
    with suppress(OSError):  # a cache that cannot be written costs only time
        write_atomically(file, _FORMAT.dump_json(scan))
    return in_reading_order(scan)
