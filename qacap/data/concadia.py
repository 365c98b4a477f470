"""Concadia (Kreiss et al. 2022): Wikipedia's pictures, with their alt text and captions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qacap.data.karpathy import Sentence, drop_tokens
from qacap.data.photo import CaptionedPhoto, Split
from qacap.data.reading import FileName, read_json
from qacap.data.splits import parse_split

SPLIT_FILE = "wiki_split.json"


@dataclass(slots=True)
class _ConcadiaImage:
    filename: FileName
    split: Literal["train", "val", "test"]
    description: Sentence
    # The context that Yan's paper uses. The file's own `context` is a whole paragraph.
    caption: Sentence


@dataclass
class _ConcadiaFile:
    images: list[_ConcadiaImage]


def is_concadia(folder: Path) -> bool:
    return (folder / SPLIT_FILE).exists()


def read_concadia(folder: Path, split: Split) -> list[CaptionedPhoto]:
    images = read_json(folder / SPLIT_FILE, _ConcadiaFile, "Concadia's layout", drop_tokens).images
    return [
        CaptionedPhoto(
            folder / "resized" / image.filename, (image.description.raw,), context=image.caption.raw
        )
        for image in images
        if parse_split(image.split) == split and image.description.raw.strip()
    ]
