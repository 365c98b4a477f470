"""The cases that the compare page opens with, and what the shipped models wrote of the examples.

`scripts/build/examples.py` writes both files, so that the examples answer at once.
"""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from qacap.compare import WITHOUT_CONTEXT, CaptionComparison, ModelCaption, Side
from qacap.files import read_versioned, short_hash, write_atomically
from qacap.photos.noise import Distortion, Noise
from qacap.safety.calibration import find_calibration
from qacap.settings import Settings
from qacap.ui.captioning.pairs import CONTEXT_PAIRS, PAIRS

FORMAT_VERSION = 2
_CASES_FILE = Path(__file__).with_name("gallery.json")
_CAPTIONS_FILE = Path(__file__).with_name("gallery_captions.json")

# Which captions were right: DualNet's alone, both, neither, or the baseline's alone.
Outcome = Literal["win", "tie", "both-wrong", "loss"]


class GalleryCase(Settings):
    """An example photo under one noise, shown because it is typical of its outcome."""

    role: Outcome
    photo: str
    noise: Noise


class Gallery(Settings):
    """The cases to show, and what they were chosen from."""

    format_version: int = FORMAT_VERSION
    cases: list[GalleryCase]
    # Every one of the photos was tried under every one of the noises.
    photos: list[str]
    noises: list[Noise]
    outcomes: dict[Outcome, int]
    views_version: int
    runtime: str
    calibrations: dict[str, str]  # by model, a hash of the calibration that gave its confidences


def calibration_hashes() -> dict[str, str]:
    """What a gallery that was built now would record."""
    models = [model for pair in (PAIRS | CONTEXT_PAIRS).values() for model in pair.models]
    found = {model: find_calibration(model) for model in models}
    return {
        model: short_hash(each.model_dump_json(include={"caption", "word"}, exclude_defaults=True))
        for model, each in found.items()
        if each
    }


def view_key(
    photo_hash: str, distortion: Distortion | None, pair: str, context: str = "", question: str = ""
) -> str:
    """The name under which a pair's captions of one view of a photo are remembered."""
    return short_hash(repr((photo_hash, distortion, pair, context)) + question)


def write_gallery(gallery: Gallery, comparisons: dict[str, CaptionComparison]) -> None:
    """Replace both files. `comparisons` are named by `view_key`."""
    entries = {key: asdict(each) for key, each in comparisons.items()}
    text = json.dumps(entries, default=lambda grid: grid.tolist())
    rounded = json.loads(text, parse_float=lambda figure: round(float(figure), 4))
    content = {"format_version": FORMAT_VERSION, "comparisons": rounded}
    write_atomically(_CAPTIONS_FILE, json.dumps(content, separators=(",", ":")).encode() + b"\n")
    write_atomically(_CASES_FILE, gallery.model_dump_json(indent=1).encode() + b"\n")


@cache
def read_gallery() -> Gallery:
    """The cases that ship with qacap."""
    return Gallery.parse(read_versioned(_CASES_FILE, "gallery", FORMAT_VERSION), _CASES_FILE)


@cache
def stored_comparisons() -> dict[str, CaptionComparison]:
    """The captions that ship with qacap, by `view_key`."""
    stored = json.loads(_CAPTIONS_FILE.read_bytes(), object_hook=_with_grid)["comparisons"]
    config = ConfigDict(arbitrary_types_allowed=True)
    return TypeAdapter(dict[str, CaptionComparison], config=config).validate_python(stored)


@cache
def stored_answers() -> dict[tuple[str, Side], ModelCaption]:
    """The same captions, by the hash of their view and by who was asked what."""
    return {
        (each.view_hash, Side(answer.model.removesuffix(WITHOUT_CONTEXT), context)): answer
        for each in stored_comparisons().values()
        for answer, context in zip(each.answers, ("", each.context), strict=True)
    }


def _with_grid(values: dict[str, Any]) -> dict[str, Any]:
    grid = values.get("attention")
    return values | {"attention": np.array(grid, np.float32)} if grid else values
