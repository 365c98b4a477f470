"""Asking for a noise, and drawing it for one photo. The kinds themselves are in `noises/`."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Protocol

import numpy as np
from PIL import Image

from qacap.errors import SettingError
from qacap.photos.noises.kind import Draw
from qacap.photos.noises.registry import MIXES, NOISE_KINDS
from qacap.photos.opening import PhotoSource, open_photo, photo_hash

KINDS = (*NOISE_KINDS, *MIXES)
# Raise this when a file and noise give other pixels than before: cached features depend on it.
VIEWS_VERSION = 2
MAX_SEED = 2**32 - 1


class Change(Protocol):
    """Something done to a photo, whose `repr` says all that decides the result."""

    @property
    def kind(self) -> str: ...

    def apply(self, photo: Image.Image) -> Image.Image: ...


@dataclass(frozen=True)
class Noise:
    """What was asked for. A mix's kind and a missing severity are settled for each photo."""

    kind: str
    severity: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise SettingError(f"Unknown noise {self.kind!r}. Choose from: {', '.join(KINDS)}.")
        if self.severity is not None and not (
            isinstance(self.severity, Real) and 0 <= self.severity <= 1
        ):
            raise SettingError(f"Severity must be a number from 0 to 1, not {self.severity!r}.")
        if not (isinstance(self.seed, Integral) and 0 <= self.seed <= MAX_SEED):
            raise SettingError(f"The seed must be a whole number from 0 to {MAX_SEED}.")

    def draw(self, photo: Image.Image) -> "Distortion":
        return self.draw_for(photo_hash(photo))

    def apply(self, photo: Image.Image) -> Image.Image:
        return self.draw(photo).apply(photo)

    def draw_for(self, pixels_hash: str) -> "Distortion":
        """Make every random choice, from the seed and the hash of the opened photo."""
        rng = np.random.default_rng([self.seed, int(pixels_hash, 16)])
        # As much is drawn every time, so that naming a kind or severity changes nothing else.
        mix = MIXES.get(self.kind, {self.kind: 1})
        shares = np.array(list(mix.values()))
        kind = str(rng.choice(list(mix), p=shares / shares.sum()))
        quantile, across, down = rng.random(3).tolist()
        usual = NOISE_KINDS[kind].usual_severity(quantile)
        return Distortion(
            kind, usual if self.severity is None else float(self.severity), across, down
        )


@dataclass(frozen=True)
class Distortion:
    """One noise with nothing left to chance. `across` and `down` place or turn it."""

    kind: str
    severity: float
    across: float
    down: float

    def apply(self, photo: Image.Image) -> Image.Image:
        """Return a distorted copy. Only a quarter turn changes the photo's size."""
        return NOISE_KINDS[self.kind].apply(photo, self.draw)

    def describe(self) -> str:
        """Say what the noise does to the photo, for someone who cannot see it."""
        return NOISE_KINDS[self.kind].describe(self.draw)

    @property
    def draw(self) -> Draw:
        return Draw(NOISE_KINDS[self.kind].amount(self.severity), self.across, self.down)


def add_noise(
    image: PhotoSource, kind: str, severity: float | None = None, seed: int = 0
) -> Image.Image:
    """Return the photo with one kind of noise. The same arguments give the same pixels.

    `severity` runs from 0 to 1 over the kind's range; left out, it is drawn from that range.
    """
    return open_view(image, Noise(kind, severity, seed))


def open_view(image: PhotoSource, noise: Change | None) -> Image.Image:
    """Open a photo, and add the noise if there is one."""
    photo = open_photo(image)
    return noise.apply(photo) if noise else photo
