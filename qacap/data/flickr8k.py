"""Flickr8k's token file and split lists."""

from collections import defaultdict
from pathlib import Path

from qacap.data.photo import CaptionedPhoto, Split
from qacap.errors import QacapError

TOKEN_FILE = "Flickr8k.token.txt"


def read_flickr8k(folder: Path, split: Split) -> list[CaptionedPhoto]:
    captions = defaultdict(list)
    for line in _lines(folder / TOKEN_FILE):
        name, _, numbered_caption = line.partition("#")
        captions[name].extend(numbered_caption.split(maxsplit=1)[1:])
    names = _lines(folder / f"Flickr_8k.{split}Images.txt")
    for name in names:
        if not captions[name]:
            raise QacapError(f"{folder / TOKEN_FILE} has no caption for {name}.")
    return [CaptionedPhoto(folder / "images" / name, tuple(captions[name])) for name in names]


def _lines(file: Path) -> list[str]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise QacapError(f"{file} is not UTF-8 text.") from None
    return [line.strip() for line in text.splitlines() if line.strip()]
