"""What is known of a photo, whichever model captions it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from qacap.evidence.flaw_detector import load_detector
from qacap.evidence.pixel_measures import measure
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.features import FeatureCache
from qacap.models.runtime.precision import Runtime
from qacap.photos.noise import Change, open_view


@dataclass(frozen=True)
class PhotoEvidence:
    """All that qacap finds out about a photo for itself, without the captioner."""

    embedding: NDArray[np.float32]  # (768,), SigLIP's, a unit vector
    measures: dict[str, float]
    flaws: dict[str, float]


def gather_evidence(photo: Image.Image) -> PhotoEvidence:
    """Examine a photo that a user brought. Nothing of it is kept on disk."""
    return _evidence(Regions(Runtime.best()).encode(photo), photo)


class DataSetEvidence:
    """Examines the photos of a data set, and keeps their SigLIP features on disk."""

    def __init__(self) -> None:
        self._features = FeatureCache(Regions(Runtime.best()))

    def get(self, path: Path, change: Change | None) -> PhotoEvidence:
        return _evidence(self._features.get(path, change), open_view(path, change))


def _evidence(regions: Tensor, photo: Image.Image) -> PhotoEvidence:
    embedding, measures = normalize(regions[0].float(), dim=0).cpu().numpy(), measure(photo)
    return PhotoEvidence(embedding, measures, load_detector().flaws(embedding, measures))
