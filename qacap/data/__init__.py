"""Readers for caption data sets, recognised from their folder."""

import hashlib
from pathlib import Path

from qacap.data.coco import COCO_FILE, read_coco, read_vizwiz
from qacap.data.flickr8k import TOKEN_FILE, read_flickr8k
from qacap.data.photo import CaptionedPhoto, Split
from qacap.errors import QacapError

_READERS = {TOKEN_FILE: read_flickr8k, COCO_FILE: read_coco, "annotations": read_vizwiz}


def read_split(folder: Path, split: Split, limit: int | None = None) -> list[CaptionedPhoto]:
    """Read a split in a fixed shuffled order, so that a higher `limit` only adds photos."""
    if not folder.is_dir():
        raise QacapError(f"The data folder {folder} does not exist.")
    reader = next((read for mark, read in _READERS.items() if (folder / mark).exists()), None)
    if reader is None:
        raise QacapError(
            f"{folder} is not a data set that qacap knows. It needs {TOKEN_FILE} (Flickr8k), "
            f"{COCO_FILE} (COCO) or an annotations folder (VizWiz)."
        )
    try:
        photos = reader(folder, split)
    except OSError as error:
        raise QacapError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not photos:
        raise QacapError(f"{folder} has no captioned photos in its {split} split.")
    return sorted(photos, key=lambda photo: hashlib.sha1(photo.path.name.encode()).digest())[:limit]
