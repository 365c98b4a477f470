"""What the shipped models wrote of the example photos, so that those answer at once."""

import json
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from qacap.caption import Caption, Word
from qacap.compare import CaptionComparison, ModelCaption
from qacap.files import read_versioned, write_atomically

FORMAT_VERSION = 1
# Written by scripts/build/examples.py.
FILE = Path(__file__).with_name("gallery.json")


def write_gallery(comparisons: dict[str, CaptionComparison]) -> None:
    entries = {key: asdict(each) for key, each in comparisons.items()}
    text = json.dumps(entries, default=lambda grid: grid.tolist())
    rounded = json.loads(text, parse_float=lambda figure: round(float(figure), 4))
    content = {"format_version": FORMAT_VERSION, "comparisons": rounded}
    write_atomically(FILE, json.dumps(content, separators=(",", ":")).encode() + b"\n")


@cache
def read_gallery() -> dict[str, CaptionComparison]:
    stored = read_versioned(FILE, "gallery", FORMAT_VERSION)["comparisons"]
    return {key: _comparison(**each) for key, each in stored.items()}


def _comparison(answers: list[dict[str, Any]], **rest: Any) -> CaptionComparison:
    first, second = (_answer(**each) for each in answers)
    return CaptionComparison(answers=(first, second), **rest)


def _answer(caption: dict[str, Any], **rest: Any) -> ModelCaption:
    return ModelCaption(caption=_caption(**caption), **rest)


def _caption(words: list[dict[str, Any]], **rest: Any) -> Caption:
    read = (replace(Word(**w), attention=np.array(w["attention"], np.float32)) for w in words)
    return Caption(words=tuple(read), **rest)
