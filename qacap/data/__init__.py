"""Readers for caption data sets, recognised from their folder."""

from collections.abc import Collection
from pathlib import Path

from qacap.data import coco, flickr8k, karpathy, questions, references, vizwiz
from qacap.data.photo import CaptionedPhoto, MissingSplitError, Split, parse_split, shuffled
from qacap.errors import QacapError

__all__ = [
    "has_split",
    "is_data_set",
    "is_unsplit",
    "parse_split",
    "read_answered_questions",
    "read_questions",
    "read_split",
]

# The first layout that a folder matches is the one that is read.
_LAYOUTS = (
    (karpathy.is_karpathy, karpathy.read_karpathy),
    (karpathy.is_concadia, karpathy.read_concadia),
    (flickr8k.is_flickr8k, flickr8k.read_flickr8k),
    (coco.is_single_file, coco.read_single_file),
    (coco.is_official, coco.read_official),
    (vizwiz.is_vizwiz, vizwiz.read_vizwiz),
    (references.is_reference_table, references.read_reference_table),
)
_OTHER_HELD_OUT_SPLIT: dict[Split, Split] = {"test": "dev", "dev": "test"}


def read_split(folder: Path, split: Split, limit: int | None = None) -> list[CaptionedPhoto]:
    """Read a split in a fixed shuffled order, so that a higher `limit` only adds photos."""
    try:
        photos = _read(folder, split)
    except MissingSplitError as reason:
        other = _OTHER_HELD_OUT_SPLIT.get(split)
        advice = f" Use the {other} split instead." if other and has_split(folder, other) else ""
        raise QacapError(
            f"{folder} has no captioned photos in its {split} split. {reason}{advice}"
        ) from None
    return shuffled(photos)[:limit]


def read_questions(folder: Path, split: Split, limit: int | None = None) -> list[CaptionedPhoto]:
    """Read a split's questions, each with people's answers, in the order of `read_split`."""
    return shuffled(questions.read_question_set(folder, split))[:limit]


def read_answered_questions(
    folder: Path, split: Split, limit: int | None = None
) -> list[CaptionedPhoto]:
    """Those of a split's questions that people have answered. There must be some."""
    if answered := [photo for photo in read_questions(folder, split) if photo.captions]:
        return answered[:limit]
    raise QacapError(
        f"{folder} has no questions with people's answers in its {split} split. VizWiz does not "
        "publish the answers to its test questions, and a table needs a column named answer."
    )


def has_split(folder: Path, split: Split) -> bool:
    """Whether the split has captioned photos. A folder that cannot be read is still an error."""
    try:
        _read(folder, split)
    except MissingSplitError:
        return False
    return True


def is_data_set(folder: Path, ignored: Collection[Path] = ()) -> bool:
    """Whether the folder is in a known layout. The `ignored` tables hold no references."""
    matching = [matches for matches, _ in _LAYOUTS if matches(folder)]
    if matching == [references.is_reference_table]:
        return references.has_references(folder, ignored)
    return bool(matching)


def is_unsplit(folder: Path) -> bool:
    """Whether the folder is one set of photos, which is evaluated whole unless a split is named."""
    layout = next((matches for matches, _ in _LAYOUTS if folder.is_dir() and matches(folder)), None)
    return layout is references.is_reference_table and references.is_unsplit_image_folder(folder)


def _read(folder: Path, split: Split) -> list[CaptionedPhoto]:
    try:
        if folder.is_file():
            raise QacapError(f"{folder} is a file. Give the data set's folder.")
        if not folder.is_dir():
            raise QacapError(f"The data folder {folder} does not exist.")
        reader = next((read for matches, read in _LAYOUTS if matches(folder)), None)
        if reader is None:
            raise QacapError(
                f"{folder} is not a data set that qacap knows. It needs annotations/train.json or "
                f"val.json (VizWiz); annotations/captions_train2017.json or the like, "
                f"{karpathy.COCO_FILE} or {coco.SINGLE_FILE} (COCO); {flickr8k.TOKEN_FILE} or "
                f"{karpathy.FLICKR8K_FILE} (Flickr8k); {karpathy.CONCADIA_FILE} (Concadia); "
                "metadata.jsonl (a Hugging Face image folder); or captions.csv with the columns "
                "image and caption."
            )
        photos = reader(folder, split)
    except OSError as error:
        raise QacapError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not photos:
        raise MissingSplitError("No photo with a usable caption falls in it.")
    return photos
