"""The types that everything else speaks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.images import PhotoSource, open_photo


@dataclass(frozen=True)
class Word:
    """One word of a caption, with any punctuation that clings to it.

    `attention` is a grid of rows and columns that sums to 1 and is stretched over the whole photo.
    """

    text: str
    confidence: float | None = None
    attention: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Caption:
    """What a model says. A model that offers no confidence or words leaves them out."""

    text: str
    confidence: float | None = None
    words: tuple[Word, ...] = ()


class Captioner(ABC):
    """Anything that describes a photo. `fingerprint` changes whenever its weights do."""

    name: str
    fingerprint: str

    def caption(self, image: PhotoSource) -> Caption:
        """Describe a photo, given as a path or a Pillow image."""
        return self.describe(open_photo(image))

    @abstractmethod
    def describe(self, photo: Image.Image) -> Caption:
        """Describe an upright RGB photo."""
