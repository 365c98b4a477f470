"""Reading a predictions file, and checking it against the references."""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError

from qacap.errors import QacapError
from qacap.files import MAX_JSON_BYTES, read_limited
from qacap.settings import complaint

ImageId = int | str

_LAYOUT = '[{"image_id": 1, "caption": "..."}] or {"1": "..."}'
_IDS_SHOWN = 10


def _plain_id(image_id: object) -> str:
    """One spelling for 1, 1.0, "1" and " 001"."""
    if isinstance(image_id, bool) or not isinstance(image_id, int | float | str):
        raise ValueError("should be a number or text")
    text = unicodedata.normalize("NFC", str(image_id)).strip()
    digits = text.removesuffix(".0")
    return str(int(digits)) if digits.isdecimal() else text


def _plain_caption(caption: object) -> object:
    """A list of one caption is that caption, and pandas writes NaN for none."""
    if isinstance(caption, list) and len(caption) < 2:
        caption = caption[0] if caption else None
    return None if isinstance(caption, float) and math.isnan(caption) else caption


class _Prediction(BaseModel):
    image_id: Annotated[str, BeforeValidator(_plain_id)]
    caption: Annotated[str | None, BeforeValidator(_plain_caption)]


def parse_predictions(file: Path) -> list[tuple[str, str]]:
    """Read each image's id and its caption, which may be empty."""
    return [(each.image_id, each.caption or "") for each in _parse(file)]


def match_predictions(
    file: Path, pairs: Iterable[tuple[str, str]], image_ids: Collection[ImageId]
) -> dict[ImageId, str]:
    """Check a file's ids and captions, and put each under its id as `image_ids` spells it."""
    known = {_plain_id(image_id): image_id for image_id in image_ids}
    if ambiguous := set(image_ids) - set(known.values()):
        raise QacapError(
            "The references have other images whose ids differ only in spelling from "
            f"{name_ids(ambiguous)}. Give each image an id of its own."
        )
    predictions = [(_plain_id(image), caption) for image, caption in pairs]
    times = Counter(image for image, _ in predictions)
    faults = {
        "Not in the references (are they for the same split?)": times.keys() - known.keys(),
        "More than one caption (keep one)": {image for image in times if times[image] > 1},
    }
    if found := [f"  {fault}: {name_ids(ids)}" for fault, ids in faults.items() if ids]:
        raise QacapError("\n".join([f"{file} cannot be scored.", *found]))
    return {known[image]: caption for image, caption in predictions}


def name_ids(image_ids: Iterable[ImageId]) -> str:
    """Name some images, as "image 7" or "images 1, 2, ... and 2 more"."""
    names = sorted(map(str, image_ids), key=lambda name: (len(name), name))
    if len(names) == 1:
        return f"image {names[0]}"
    more = f" and {len(names) - _IDS_SHOWN:,} more" if len(names) > _IDS_SHOWN else ""
    return f"images {', '.join(names[:_IDS_SHOWN])}{more}"


def _entries_by_image(pairs: Iterable[tuple[str, Any]]) -> list[Any]:
    """Turn {id: caption} and {id: [captions]} into entries. An id may be given twice."""
    return [
        {
            "image_id": image,
            "caption": each.get("caption", each) if isinstance(each, dict) else each,
        }
        for image, given in pairs
        for each in (given or [None] if isinstance(given, list) else [given])
    ]


def _parse(file: Path) -> list[_Prediction]:
    outermost: list[tuple[str, Any]] = []

    def keeping_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal outermost
        outermost = pairs
        return dict(pairs)

    try:
        content = json.loads(read_limited(file, MAX_JSON_BYTES), object_pairs_hook=keeping_pairs)
    except (ValueError, RecursionError) as error:
        raise QacapError(f"{file} is not JSON like {_LAYOUT}: {error}.") from None
    if isinstance(content, dict):
        content = (
            content["annotations"] if "annotations" in content else _entries_by_image(outermost)
        )
    if not isinstance(content, list) or not content:
        raise QacapError(f"{file} has no list of predictions, such as {_LAYOUT}.")
    try:
        return TypeAdapter(list[_Prediction]).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        position, *field = first["loc"]
        fault = f"{field[0]} {complaint(first)}" if field else "not an object"
        raise QacapError(
            f"{file} is not like {_LAYOUT} at entry {int(position) + 1} ({fault})."
        ) from None
