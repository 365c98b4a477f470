"""COCO's caption layout, which VizWiz-Captions shares."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path

from qacap.data.photo import CaptionedPhoto, Split
from qacap.errors import QacapError

COCO_FILE = "captions.json"
_VIZWIZ_SPLITS = {"train": "train", "dev": "val", "test": "test"}


def read_coco(folder: Path, split: Split) -> list[CaptionedPhoto]:
    photos = _read_annotations(folder / COCO_FILE, folder / "images")
    return [photo for photo in photos if _split_of(photo.path.name) == split]


def read_vizwiz(folder: Path, split: Split) -> list[CaptionedPhoto]:
    name = _VIZWIZ_SPLITS[split]
    return _read_annotations(folder / "annotations" / f"{name}.json", folder / name)


def _split_of(file_name: str) -> Split:
    """Split 80:10:10 by name, so that adding photos never moves one to another split."""
    tenth = int(hashlib.sha256(file_name.encode()).hexdigest(), 16) % 10
    return "dev" if tenth == 0 else "test" if tenth == 1 else "train"


def _read_annotations(file: Path, image_folder: Path) -> list[CaptionedPhoto]:
    captions = defaultdict(list)
    try:
        content = json.loads(file.read_bytes())
        for entry in content["annotations"]:
            unusable = entry.get("is_rejected") or entry.get("is_precanned")
            if entry["caption"].strip() and not unusable:
                captions[entry["image_id"]].append(entry["caption"])
        return [
            CaptionedPhoto(image_folder / image["file_name"], tuple(captions[image["id"]]))
            for image in content["images"]
            if image["id"] in captions
        ]
    except KeyError as error:
        raise QacapError(f"{file} is not in COCO's layout: {error} is missing.") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise QacapError(f"{file} is not JSON in COCO's layout: {error}.") from None


def read_references(file: Path) -> dict[int | str, tuple[str, ...]]:
    """Map each image's id to its usable captions, of which there may be none."""
    try:
        content = json.loads(file.read_bytes())
        captions: dict[int | str, list[str]] = {image["id"]: [] for image in content["images"]}
        for entry in content["annotations"]:
            unusable = entry.get("is_rejected") or entry.get("is_precanned")
            if entry["caption"].strip() and not unusable:
                captions[entry["image_id"]].append(entry["caption"])
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise QacapError(f"{file} is not JSON in COCO's layout: {error}.") from None
    return {image_id: tuple(usable) for image_id, usable in captions.items()}
