"""COCO's caption files, whose layout VizWiz-Captions shares, and COCO's folders."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from qacap.data.photo import CaptionedPhoto, MissingSplitError, Split, split_by_name
from qacap.errors import QacapError
from qacap.files import load_json
from qacap.settings import complaint

SINGLE_FILE = "captions.json"
_YEARS = (2017, 2014)
_OFFICIAL_SPLITS = {"train": "train", "dev": "val"}
_VIZWIZ_PARTS = {"train": "train", "dev": "val", "test": "test"}
FileName = Annotated[str, Field(min_length=1)]
_Shape = TypeVar("_Shape")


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
class ImageCaptions:
    """What the workers wrote about one image."""

    file_name: str | None
    usable: list[str] = field(default_factory=list)
    count: int = 0


def read_photos(file: Path, photo_folder: Path) -> list[tuple[CaptionedPhoto, int]]:
    """Read the photos that have a usable caption, each with its count of answers, usable or not."""
    if not file.exists():
        raise MissingSplitError(f"{file} does not exist.")
    photos = []
    for image_id, answers in captions_by_image(load_json(file), file).items():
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


def captions_by_image(loaded: object, file: Path) -> dict[int | str, ImageCaptions]:
    """Map each image's id in a caption file's content to what was written of it."""
    content = in_shape(loaded, file, _CaptionFile, "COCO's caption layout")
    if not content.annotations:
        raise MissingSplitError(f"{file} has no annotations.")
    by_id: dict[int | str, ImageCaptions] = {}
    for image in content.images:
        first = by_id.setdefault(image.id, ImageCaptions(image.file_name))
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


@dataclass(frozen=True)
class ListedPhoto:
    """A photo with its id in the data set."""

    path: Path
    image_id: int | str
    # Whether some worker answered that the photo's quality is too poor to recognise anything.
    was_given_up: bool


@dataclass(slots=True)
class _ListedAnswer:
    image_id: int | str
    is_precanned: bool | None = None


@dataclass
class _Listing:
    images: list[_CocoImage]
    annotations: list[_ListedAnswer] = field(default_factory=list)


def list_split(folder: Path, split: Split) -> list[ListedPhoto]:
    """The photos of a split in VizWiz's layout or COCO's single file. Other layouts give none."""
    if is_single_file(folder):
        photos = _list_file(folder / SINGLE_FILE, folder / "images")
        return [photo for photo in photos if split_by_name(photo.path.name) == split]
    file = folder / "annotations" / f"{_VIZWIZ_PARTS[split]}.json"
    return _list_file(file, folder / file.stem) if file.is_file() else []


def _list_file(file: Path, photo_folder: Path) -> list[ListedPhoto]:
    """The photos that a file in COCO's layout lists."""
    listing = read_json(file, _Listing, "COCO's caption layout")
    given_up = {answer.image_id for answer in listing.annotations if answer.is_precanned}
    return [
        ListedPhoto(photo_folder / image.file_name, image.id, image.id in given_up)
        for image in {image.id: image for image in listing.images}.values()
        if image.file_name
    ]


def read_json(
    file: Path,
    shape: type[_Shape],
    layout: str,
    object_hook: Callable[[dict[str, Any]], Any] | None = None,
) -> _Shape:
    """Read a JSON file into `shape`, which messages call `layout`."""
    return in_shape(load_json(file, object_hook=object_hook), file, shape, layout)


def in_shape(content: Any, file: Path, shape: type[_Shape], layout: str) -> _Shape:
    """Check and convert what was read from a JSON file."""
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        raise QacapError(f"{file} is not in {layout}: {_first_fault(error)}.") from None


def _first_fault(error: ValidationError) -> str:
    fault = error.errors(include_url=False)[0]
    place = ".".join(map(str, fault["loc"])) or "the top level"
    return f"{place} {complaint(fault)}"
