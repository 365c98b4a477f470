"""What is known of a photo, whichever model captions it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from qacap.evidence.appearance import looks_like
from qacap.evidence.flaw_detector import load_detector
from qacap.evidence.pixel_measures import is_blank, measure, without_table
from qacap.evidence.plain_colour import plain_colour
from qacap.evidence.print_flaws import flaws_given_print
from qacap.evidence.stored_readings import stored_reading
from qacap.evidence.text import read_photo
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.features import FeatureCache
from qacap.models.runtime.lanes import side_by_side
from qacap.models.runtime.precision import Runtime
from qacap.photos.noise import Change, open_view
from qacap.reading import PhotoReading


@dataclass(frozen=True)
class PhotoEvidence:
    """All that qacap finds out about a photo for itself, without the captioner."""

    embedding: NDArray[np.float32]  # (768,), SigLIP's, a unit vector
    measures: dict[str, float]
    flaws: dict[str, float]
    looks_like: tuple[str, ...]  # high-stakes topics
    plain_colour: str | None
    reading: PhotoReading | None  # None if it was not read


def gather_evidence(photo: Image.Image) -> PhotoEvidence:
    """Examine and read a photo that a user brought. Nothing of it is kept on disk."""
    return gather_evidence_of_each([photo])[0]


def gather_evidence_of_each(photos: Sequence[Image.Image]) -> list[PhotoEvidence]:
    """The photos are read in turn, since the reader is not made for threads, beside the rest."""
    regions = Regions(Runtime.best())
    jobs: list[Callable[[], Any]] = [lambda: list(map(read_photo, photos))]
    jobs += [partial(work, photo) for work in (regions.encode, measure) for photo in photos]
    readings, *found = side_by_side(jobs)
    return list(map(_evidence, photos, found[: len(photos)], found[len(photos) :], readings))


class DataSetEvidence:
    """Examines the photos of a data set, and keeps their features and readings on disk.

    No confidence depends on the print in a photo, so it is read only if that is asked for.
    """

    def __init__(self, read: bool = False) -> None:
        self._features, self._read = FeatureCache(Regions(Runtime.best())), read

    def get(self, path: Path, change: Change | None) -> PhotoEvidence:
        view = open_view(path, change)
        reading = stored_reading(path, change) if self._read else None
        return _evidence(view, self._features.get(path, change), measure(view), reading)


def _evidence(
    photo: Image.Image, regions: Tensor, measures: dict[str, float], reading: PhotoReading | None
) -> PhotoEvidence:
    embedding = normalize(regions[0].float(), dim=0).cpu().numpy()
    flaws, colour = load_detector().flaws(embedding, without_table(measures)), None
    if reading:
        flaws = flaws_given_print(flaws, reading)
    elif is_blank(measures) and (colour := plain_colour(photo)):
        # With nothing in the photo, nothing in it is blurred, cut off or turned.
        flaws |= dict.fromkeys(("blur", "framing", "rotation"), 0.0)
    topics = () if flaws["unrecognisable"] >= 0.5 else looks_like(embedding)
    return PhotoEvidence(embedding, measures, flaws, topics, colour, reading)
