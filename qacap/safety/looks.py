"""A second opinion on a photo, from SigLIP and the pixels, whichever model captions it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from qacap.models.features import FeatureCache
from qacap.models.regions import Regions
from qacap.models.runtime import Runtime
from qacap.noise import Change, open_view
from qacap.safety.measures import measure


@dataclass(frozen=True)
class Look:
    embedding: NDArray[np.float32]  # a unit vector
    measures: dict[str, float]


def look_at(view: Image.Image) -> Look:
    return _look(Regions(Runtime.best()).encode(view), view)


class SetLooks:
    """For a data set, whose features are kept on disk. A visitor's never are."""

    def __init__(self) -> None:
        self._features = FeatureCache(Regions(Runtime.best()))

    def get(self, path: Path, change: Change | None) -> Look:
        return _look(self._features.get(path, change), open_view(path, change))


def _look(regions: Tensor, view: Image.Image) -> Look:
    return Look(normalize(regions[0].float(), dim=0).cpu().numpy(), measure(view))
