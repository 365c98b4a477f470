"""What a kind of noise must say about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image

from qacap.photos.opening import VIZWIZ_LONG_SIDE, resize_long_side


@dataclass(frozen=True)
class Draw:
    """How hard a noise strikes one photo, and where. `across` and `down` run from 0 to 1."""

    amount: float
    across: float
    down: float

    def generator(self) -> Generator:
        """For any further choices. It starts afresh each time, so they can be made again."""
        return np.random.default_rng([int(each * 2**53) for each in (self.across, self.down)])

    @property
    def side(self) -> str:
        return "left" if self.across < 0.5 else "right"

    @property
    def end(self) -> str:
        return "top" if self.down < 0.5 else "bottom"


class NoiseKind(ABC):
    """One way to spoil a photo, from a `mild` amount at severity 0 to a `harsh` one at 1."""

    mild: float = 1
    harsh: float = 1
    # Whether a large photo is spoiled at VizWiz's size and scaled back, which bounds the work.
    works_small = False

    @abstractmethod
    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image: ...

    @abstractmethod
    def describe(self, draw: Draw) -> str:
        """Say what is done to the photo, for someone who cannot see it."""

    def amount(self, severity: float) -> float:
        return self.mild + (self.harsh - self.mild) * severity

    def usual_severity(self, quantile: float) -> float:
        """The severity to use when none is asked for, from a uniform draw."""
        return quantile

    def apply(self, photo: Image.Image, draw: Draw) -> Image.Image:
        if not (self.works_small and max(photo.size) > VIZWIZ_LONG_SIDE):
            return self.spoil(photo, draw)
        spoiled = self.spoil(resize_long_side(photo, VIZWIZ_LONG_SIDE), draw)
        return spoiled.resize(photo.size, Image.Resampling.LANCZOS)
