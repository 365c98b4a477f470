"""A second opinion on a photo, from SigLIP and the pixels, whichever model captions it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from qacap.evidence.pixel_measures import measure
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.features import FeatureCache
from qacap.models.runtime.precision import Runtime
from qacap.photos.noise import Change, open_view


@dataclass(frozen=True)
class PhotoEvidence:
    embedding: NDArray[np.float32]  # a unit vector
    measures: dict[str, float]


def gather_evidence(view: Image.Image) -> PhotoEvidence:
    return _evidence(Regions(Runtime.best()).encode(view), view)


class DataSetEvidence:
    """For a data set, whose features are kept on disk. A visitor's never are."""

    def __init__(self) -> None:
        self._features = FeatureCache(Regions(Runtime.best()))

    def get(self, path: Path, change: Change | None) -> PhotoEvidence:
        return _evidence(self._features.get(path, change), open_view(path, change))


def _evidence(regions: Tensor, view: Image.Image) -> PhotoEvidence:
    return PhotoEvidence(normalize(regions[0].float(), dim=0).cpu().numpy(), measure(view))
