"""COCO's caption files, whose layout VizWiz-Captions shares, and COCO's folders."""

from dataclasses import dataclass, field
from pathlib import Path

from qacap.data.photo import CaptionedPhoto, Split
from qacap.data.reading import FileName, in_shape, load_json
from qacap.data.splits import MissingSplitError, split_by_name
from qacap.errors import QacapError

SINGLE_FILE = "captions.json"
_YEARS = (2017, 2014)
_OFFICIAL_SPLITS = {"train": "train", "dev": "val"}


@dataclass(slots=True)
class _CocoImage:
    id: int | str
    file_name: FileName | None = None


@dataclass(slots=True)
class _Annotation:
    image_id: int | str
    caption: str
    is_rejected: bool | None = None
    is_precanned: bool | None = None


@dataclass
class _CaptionFile:
    images: list[_CocoImage]
    annotations: list[_Annotation] = field(default_factory=list)


@dataclass(slots=True)
class _ImageCaptions:
    """What the workers wrote about one image."""

    file_name: str | None
    usable: list[str] = field(default_factory=list)
    count: int = 0


def usable_captions(content: object, file: Path) -> dict[int | str, tuple[str, ...]]:
    """Map each image's id in a caption file's content to its usable captions, perhaps none."""
    return {image: tuple(each.usable) for image, each in _by_image(content, file).items()}


def read_photos(file: Path, photo_folder: Path) -> list[tuple[CaptionedPhoto, int]]:
    """Read the photos that have a usable caption, each with its count of answers, usable or not."""
    if not file.exists():
        raise MissingSplitError(f"{file} does not exist.")
    photos = []
    for image_id, answers in _by_image(load_json(file), file).items():
        if answers.file_name is None:
            raise QacapError(f"{file} gives no file_name for image {image_id!r}.")
        if answers.usable:
            photo = CaptionedPhoto(photo_folder / answers.file_name, tuple(answers.usable))
            photos.append((photo, answers.count))
    return photos


def is_single_file(folder: Path) -> bool:
    return (folder / SINGLE_FILE).exists()


def read_single_file(folder: Path, split: Split) -> list[CaptionedPhoto]:
    photos = read_photos(folder / SINGLE_FILE, folder / "images")
    return [photo for photo, _ in photos if split_by_name(photo.path.name) == split]


def is_official(folder: Path) -> bool:
    return bool(_annotated_years(folder))


def read_official(folder: Path, split: Split) -> list[CaptionedPhoto]:
    if split not in _OFFICIAL_SPLITS:
        raise MissingSplitError("COCO does not publish its test captions.")
    # One year serves every split, because train2017 holds most of val2014.
    year = max(_annotated_years(folder), key=lambda year: has_photos(folder, year))
    part = f"{_OFFICIAL_SPLITS[split]}{year}"
    photos = read_photos(_official_file(folder, part), part_folder(folder, part))
    return [photo for photo, _ in photos]


def part_folder(folder: Path, part: str) -> Path:
    """Find the photos of a part such as val2014, which many people keep under images/."""
    nested = folder / "images" / part
    return nested if nested.is_dir() else folder / part


def has_photos(folder: Path, year: int) -> bool:
    return any(part_folder(folder, part).is_dir() for part in _parts(year))


def _annotated_years(folder: Path) -> list[int]:
    return [
        year
        for year in _YEARS
        if any(_official_file(folder, part).exists() for part in _parts(year))
    ]


def _parts(year: int) -> list[str]:
    return [f"{name}{year}" for name in _OFFICIAL_SPLITS.values()]


def _official_file(folder: Path, part: str) -> Path:
    return folder / "annotations" / f"captions_{part}.json"


def _by_image(loaded: object, file: Path) -> dict[int | str, _ImageCaptions]:
    content = in_shape(loaded, file, _CaptionFile, "COCO's caption layout")
    if not content.annotations:
        raise MissingSplitError(f"{file} has no annotations.")
    by_id: dict[int | str, _ImageCaptions] = {}
    for image in content.images:
        first = by_id.setdefault(image.id, _ImageCaptions(image.file_name))
        if first.file_name != image.file_name:
            raise QacapError(
                f"{file} gives the id {image.id!r} to both {first.file_name} and {image.file_name}."
            )
    for entry in content.annotations:
        answers = by_id.get(entry.image_id)
        if answers is None:
            raise QacapError(
                f"{file} has a caption for image {entry.image_id!r}, which its images do not list."
            )
        answers.count += 1
        if entry.caption.strip() and not (entry.is_rejected or entry.is_precanned):
            answers.usable.append(entry.caption)
    return by_id
