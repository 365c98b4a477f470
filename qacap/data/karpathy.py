"""Karpathy's splits of COCO and Flickr8k, and Concadia (Kreiss et al. 2022) in a like layout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from qacap.data import coco, flickr8k
from qacap.data.coco import FileName, read_json
from qacap.data.photo import CaptionedPhoto, Split, parse_split

COCO_FILE = "dataset_coco.json"
FLICKR8K_FILE = "dataset_flickr8k.json"
_SPLITS = {"train": "train", "restval": "train", "val": "dev", "test": "test"}
CONCADIA_FILE = "wiki_split.json"


@dataclass(slots=True)
class _Sentence:
    raw: str


@dataclass(slots=True)
class _KarpathyImage:
    filename: FileName
    split: Literal["train", "restval", "val", "test"]
    sentences: list[_Sentence]
    filepath: str = ""


@dataclass
class _KarpathyFile:
    images: list[_KarpathyImage]


def is_karpathy(folder: Path) -> bool:
    return _split_file(folder).exists()


def read_karpathy(folder: Path, split: Split) -> list[CaptionedPhoto]:
    images = read_json(_split_file(folder), _KarpathyFile, "Karpathy's layout", _drop_tokens).images
    # Only COCO's entries name a folder.
    photo_folders = {
        part: coco.part_folder(folder, part) if part else flickr8k.photo_folder(folder)
        for part in {image.filepath for image in images}
    }
    return [
        CaptionedPhoto(photo_folders[image.filepath] / image.filename, captions)
        for image in images
        if _SPLITS[image.split] == split
        and (captions := tuple(each.raw for each in image.sentences if each.raw.strip()))
    ]


def _split_file(folder: Path) -> Path:
    """Both files come in one zip, so where both are here, the photos say which is meant."""
    has_coco = (folder / COCO_FILE).exists()
    if (folder / FLICKR8K_FILE).exists() and not (has_coco and coco.has_photos(folder, 2014)):
        return folder / FLICKR8K_FILE
    return folder / COCO_FILE


def _drop_tokens(entry: dict[str, Any]) -> dict[str, Any]:
    """Free the unused word lists while parsing: they are most of the file's memory."""
    entry.pop("tokens", None)
    return entry


@dataclass(slots=True)
class _ConcadiaImage:
    filename: FileName
    split: Literal["train", "val", "test"]
    description: _Sentence
    # The context that Yan's paper uses. The file's own `context` is a whole paragraph.
    caption: _Sentence


@dataclass
class _ConcadiaFile:
    images: list[_ConcadiaImage]


def is_concadia(folder: Path) -> bool:
    return (folder / CONCADIA_FILE).exists()


def read_concadia(folder: Path, split: Split) -> list[CaptionedPhoto]:
    images = read_json(
        folder / CONCADIA_FILE, _ConcadiaFile, "Concadia's layout", _drop_tokens
    ).images
    return [
        CaptionedPhoto(
            folder / "resized" / image.filename, (image.description.raw,), context=image.caption.raw
        )
        for image in images
        if parse_split(image.split) == split and image.description.raw.strip()
    ]
