"""Reference captions for `qacap score`, in COCO's layout or listed by image."""

from pathlib import Path

from qacap.data import coco
from qacap.data.reading import load_json
from qacap.errors import QacapError


def read_references(file: Path) -> dict[int | str, tuple[str, ...]]:
    """Map each image's id to its usable captions, of which there may be none."""
    content = load_json(file, object_pairs_hook=_joining_repeats)
    if not isinstance(content, dict) or not content or content.keys() & {"images", "annotations"}:
        return coco.usable_captions(content, file)
    return {image: _captions(file, image, given) for image, given in content.items()}


def _joining_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """An id that is given twice has both captions, where JSON would keep only the last."""
    if len(values := dict(pairs)) == len(pairs):
        return values
    joined: dict[str, list[object]] = {}
    for key, value in pairs:
        joined.setdefault(key, []).extend(_as_list(value))
    return {key: values[key] if len(each) == 1 else each for key, each in joined.items()}


def _captions(file: Path, image: str, given: object) -> tuple[str, ...]:
    texts = []
    for each in _as_list(given):
        # pycocoevalcap's own input has {"caption": "..."} in place of the text.
        text = each.get("caption", each) if isinstance(each, dict) else each
        if not isinstance(text, str | None):
            raise QacapError(
                f"{file} is not in COCO's caption layout, and what it gives for {image!r} is not "
                "a caption or a list of captions."
            )
        is_left_out = isinstance(each, dict) and (
            each.get("is_rejected") or each.get("is_precanned")
        )
        if text and text.strip() and not is_left_out:
            texts.append(text)
    return tuple(texts)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
