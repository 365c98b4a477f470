"""Flickr8k's token file and split lists."""

from collections import defaultdict
from pathlib import Path

from qacap.data.photo import CaptionedPhoto, MissingSplitError, Split
from qacap.errors import QacapError
from qacap.files import read_text

TOKEN_FILE = "Flickr8k.token.txt"
# Flickr8k_Dataset.zip spells its folder "Flicker". Some tools unpack a zip under its own name.
_PHOTO_FOLDERS = (
    "Flicker8k_Dataset",
    "Flickr8k_Dataset/Flicker8k_Dataset",
    "Flickr8k_Dataset",
    "images",
    "Images",
)


def is_flickr8k(folder: Path) -> bool:
    return (_text_folder(folder) / TOKEN_FILE).exists()


def read_flickr8k(folder: Path, split: Split) -> list[CaptionedPhoto]:
    token_file = _text_folder(folder) / TOKEN_FILE
    split_list = token_file.with_name(f"Flickr_8k.{split}Images.txt")
    if not split_list.exists():
        raise MissingSplitError(f"{split_list} does not exist.")
    captions = defaultdict(list)
    for line in _lines(token_file):
        name, _, numbered_caption = line.partition("#")
        captions[name].extend(numbered_caption.split(maxsplit=1)[1:])
    # Going by the list also leaves out the token file's stray ".jpg.1" entry, which has no photo.
    names = dict.fromkeys(_lines(split_list))
    for name in names:
        if not captions[name]:
            raise QacapError(f"{token_file} has no caption for {name}.")
    photos = photo_folder(folder)
    return [CaptionedPhoto(photos / name, tuple(captions[name])) for name in names]


def photo_folder(folder: Path) -> Path:
    found = (folder / name for name in _PHOTO_FOLDERS if (folder / name).is_dir())
    return next(found, folder / "images")


def _text_folder(folder: Path) -> Path:
    return folder if (folder / TOKEN_FILE).exists() else folder / "Flickr8k_text"


def _lines(file: Path) -> list[str]:
    return [line.strip() for line in read_text(file).splitlines() if line.strip()]
