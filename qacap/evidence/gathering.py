"""What is known of a photo, whichever model captions it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import TypeAdapter

from qacap.evidence.appearance import appearance
from qacap.evidence.flaw_detector import flaws_given_print, load_detector
from qacap.evidence.layout import in_reading_order
from qacap.evidence.ocr import MODELS_VARIABLE, load_ocr
from qacap.evidence.pixel_measures import is_blank, measure, without_table
from qacap.evidence.plain_colour import plain_colour
from qacap.evidence.text import READER_VERSION, scan_photo
from qacap.models.cache import Shelf, View, code_hash, runtime_name
from qacap.models.runtime.lanes import side_by_side
from qacap.photos.noise import Change
from qacap.reading import PhotoReading

# The pixel measures, and the photo's colour if it is blank.
_Surface = tuple[dict[str, float], str | None]

_SCANS = Shelf(
    "readings",
    TypeAdapter(PhotoReading),
    lambda: f"{READER_VERSION} {os.environ.get(MODELS_VARIABLE)}",
)
_EMBEDDINGS = Shelf(
    "embeddings",
    TypeAdapter(list[float]),
    lambda: f"{runtime_name()} {code_hash('models/encoders')}",
)
_SURFACES: Shelf[_Surface] = Shelf(
    "measures",
    TypeAdapter(_Surface),
    lambda: code_hash("evidence/pixel_measures", "evidence/plain_colour"),
)


@dataclass(frozen=True)
class PhotoEvidence:
    """All that qacap finds out about a photo for itself, without the captioner."""

    embedding: NDArray[np.float32]  # (768,), SigLIP's, a unit vector
    measures: dict[str, float]
    flaws: dict[str, float]
    looks_like: tuple[str, ...]  # high-stakes topics
    resembles: dict[str, float]  # other things, each with its share of a vote
    plain_colour: str | None
    reading: PhotoReading | None  # None if it was not read


def gather_evidence(
    photo: Path | Image.Image, noise: Change | None = None, read: bool = True
) -> PhotoEvidence:
    """Examine one photo. A file's evidence is cached, and an opened photo's never is."""
    return gather_evidence_of_each([View(photo, noise, cached=True)], read)[0]


def gather_evidence_of_each(
    views: Sequence[View], read: bool = True, meanwhile: Sequence[Callable[[], object]] = ()
) -> list[PhotoEvidence]:
    """Examine the photos on every core. The longest jobs come first, so that all end together.

    `meanwhile` is other work for that time, of which the first job starts at once. It is left
    undone if the cache holds all the evidence.
    """
    is_slow = not all(has_evidence(view, read) for view in views)
    readings, embeddings, surfaces = (
        [partial(work, view) for view in views]
        for work in (read_view if read else lambda _: None, embed_view, _surface)
    )
    others = meanwhile if is_slow else ()
    jobs: list[Callable[[], Any]] = [*others[:1], *readings, *others[1:], *embeddings, *surfaces]
    done = dict(zip(jobs, side_by_side(jobs, is_slow), strict=True))
    return [
        _evidence(done[embedding], done[surface], done[reading])
        for embedding, surface, reading in zip(embeddings, surfaces, readings, strict=True)
    ]


def has_evidence(view: View, read: bool) -> bool:
    """Whether the cache holds all of it."""
    return _EMBEDDINGS.holds(view) and _SURFACES.holds(view) and (not read or _SCANS.holds(view))


def read_view(view: View) -> PhotoReading:
    """The print and the barcodes in a view."""
    return in_reading_order(_SCANS.get(view, lambda: scan_photo(view.open())))


def printed_lines(photo: Path | View) -> list[str]:
    """The print that can bear out a name or a number. A barcode's digits would do so by chance."""
    view = photo if isinstance(photo, View) else View(photo, None, cached=True)
    return [line.text for line in read_view(view).lines]


def embed_view(view: View) -> NDArray[np.float32]:
    """SigLIP's embedding of a view, as a unit vector: (768,)."""

    def compute() -> list[float]:
        from qacap.models.features import FeatureCache

        whole = FeatureCache(_regions()).of_views([view])[0][0].float()
        return list((whole / whole.norm()).tolist())

    return np.array(_EMBEDDINGS.get(view, compute), np.float32)


def load_evidence_models() -> None:
    _regions().load()
    load_ocr()


def _regions() -> Any:
    from qacap.models.encoders.siglip_regions import Regions
    from qacap.models.runtime.precision import Runtime

    return Regions(Runtime.best())


def _surface(view: View) -> _Surface:
    def compute() -> _Surface:
        measures = measure(view.open())
        return measures, plain_colour(view.open()) if is_blank(measures) else None

    return _SURFACES.get(view, compute)


def _evidence(
    embedding: NDArray[np.float32], surface: _Surface, reading: PhotoReading | None
) -> PhotoEvidence:
    measures, colour = surface
    flaws = load_detector().flaws(embedding, without_table(measures))
    if reading:
        flaws, colour = flaws_given_print(flaws, reading), None
    elif colour:
        # With nothing in the photo, nothing in it is blurred, cut off or turned.
        flaws |= dict.fromkeys(("blur", "framing", "rotation"), 0.0)
    topics, things = ((), {}) if flaws["unrecognisable"] >= 0.5 else appearance(embedding)
    return PhotoEvidence(embedding, measures, flaws, topics, things, colour, reading)
