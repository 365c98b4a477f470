"""Every photo that a split or a folder holds, whether or not anyone captioned it."""

from dataclasses import dataclass, field
from pathlib import Path

from qacap.data import coco
from qacap.data.photo import Split
from qacap.data.reading import FileName, read_json
from qacap.data.splits import split_by_name
from qacap.photos.opening import is_photo_name

_VIZWIZ_PARTS = {"train": "train", "dev": "val", "test": "test"}


@dataclass(frozen=True)
class ListedPhoto:
    """A photo with its id in the data set."""

    path: Path
    image_id: int | str
    # Whether some worker answered that the photo's quality is too poor to recognise anything.
    was_given_up: bool


@dataclass(slots=True)
class _ListedImage:
    id: int | str
    file_name: FileName | None = None


@dataclass(slots=True)
class _ListedAnswer:
    image_id: int | str
    is_precanned: bool | None = None


@dataclass
class _Listing:
    images: list[_ListedImage]
    annotations: list[_ListedAnswer] = field(default_factory=list)


def list_split(folder: Path, split: Split) -> list[ListedPhoto]:
    """The photos of a split in VizWiz's layout or COCO's single file. Other layouts give none."""
    if coco.is_single_file(folder):
        photos = list_file(folder / coco.SINGLE_FILE, folder / "images")
        return [photo for photo in photos if split_by_name(photo.path.name) == split]
    file = folder / "annotations" / f"{_VIZWIZ_PARTS[split]}.json"
    return list_file(file, folder / file.stem) if file.is_file() else []


def photos_under(folder: Path) -> list[Path]:
    """The photos in a folder and its subfolders, in name order and without hidden files."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if is_photo_name(file.name)
        and not file.is_dir()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]


def list_file(file: Path, photo_folder: Path) -> list[ListedPhoto]:
    """The photos that a file in COCO's layout lists."""
    listing = read_json(file, _Listing, "COCO's caption layout")
    given_up = {answer.image_id for answer in listing.annotations if answer.is_precanned}
    return [
        ListedPhoto(photo_folder / image.file_name, image.id, image.id in given_up)
        for image in {image.id: image for image in listing.images}.values()
        if image.file_name
    ]
