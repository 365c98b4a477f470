"""The synthetic noise of Yu et al. (2023), sections 3.1 and 4."""

import io
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.errors import SettingError
from qacap.photos.opening import PhotoSource, open_photo, photo_hash, resize_long_side

# Percent of VizWiz photos with each flaw. A flaw with two noises is shared between them.
FLAW_RATES = {
    "motion-blur": 41.0 / 2,
    "defocus-blur": 41.0 / 2,
    "bright": 5.3,
    "dark": 5.6,
    "crop": 55.6,
    "cutout": 3.6,
    "rotate": 17.5 / 2,
    "flip": 17.5 / 2,
}
# JPEG damage is not in the paper's mix, so no model here was trained on it.
KINDS = (*FLAW_RATES, "jpeg", "random")
# Raise this when a file and noise give other pixels than before: cached features depend on it.
VIEWS_VERSION = 1
MAX_SEED = 2**32 - 1

# The paper's blur sizes are in pixels of a VizWiz photo, which is about this long.
VIZWIZ_LONG_SIDE = 1296
# From severity 0 to severity 1.
_RANGES = {
    "motion-blur": (15, 50),  # kernel length
    "defocus-blur": (3, 10),  # disk radius of imgaug's levels 1 and 5
    "bright": (1, 0.5),  # gamma
    "dark": (1, 2),  # gamma
    "crop": (0, 0.2),  # share of a side
    "cutout": (0.1, 0.5),  # share of the width and height
    "rotate": (0, 45),  # degrees
    "flip": (1, 1),  # all or nothing
    "jpeg": (30, 5),  # quality
}


class Change(Protocol):
    """Something done to a photo, whose `repr` says all that decides the result."""

    @property
    def kind(self) -> str: ...

    def apply(self, photo: Image.Image) -> Image.Image: ...


@dataclass(frozen=True)
class Noise:
    """What was asked for. `random` and a missing severity are settled for each photo."""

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
        # All is drawn every time, so that naming a kind or severity changes nothing else.
        rates = np.array(list(FLAW_RATES.values()))
        kind = str(rng.choice(list(FLAW_RATES), p=rates / rates.sum()))
        severity, across, down = rng.random(3).tolist()
        return Distortion(
            kind=kind if self.kind == "random" else self.kind,
            severity=severity if self.severity is None else float(self.severity),
            across=across,
            down=down,
        )


@dataclass(frozen=True)
class Distortion:
    """One noise with nothing left to chance. `across` and `down` place or turn it."""

    kind: str
    severity: float
    across: float
    down: float

    @property
    def amount(self) -> float:
        mild, harsh = _RANGES[self.kind]
        return mild + (harsh - mild) * self.severity

    def apply(self, photo: Image.Image) -> Image.Image:
        """Return a distorted copy of the same size."""
        if self.kind == "jpeg":
            photo.save(file := io.BytesIO(), "JPEG", quality=round(self.amount))
            return Image.open(file).convert("RGB")
        scale = max(photo.size) / VIZWIZ_LONG_SIDE
        if self.kind.endswith("blur") and scale >= 1:
            # The blur removes all finer detail anyway, and a large photo takes no longer.
            blurred = self._changed(np.asarray(resize_long_side(photo, VIZWIZ_LONG_SIDE)), 1)
            return Image.fromarray(blurred).resize(photo.size, Image.Resampling.LANCZOS)
        return Image.fromarray(self._changed(np.asarray(photo), scale))

    def describe(self) -> str:
        """Say what the noise does to the photo, for someone who cannot see it."""
        side = "left" if self.across < 0.5 else "right"
        end = "top" if self.down < 0.5 else "bottom"
        smear = self.amount / VIZWIZ_LONG_SIDE
        return {
            "motion-blur": f"Smeared diagonally over {smear:.1%} of its length, as by a shaky hand",
            "defocus-blur": f"Out of focus: each point spreads over {2 * smear:.1%} of its length",
            "bright": f"Brightened: mid-grey goes from 50% to {0.5**self.amount:.0%} of white",
            "dark": f"Darkened: mid-grey goes from 50% to {0.5**self.amount:.0%} of white",
            "crop": f"Badly framed: {self.amount:.0%} is cut from the {end} and from the {side}",
            "cutout": f"A grey patch towards the {end} {side} hides {self.amount**2:.0%} of it",
            "rotate": f"Tilted {self.amount:.0f} degrees to the {side}",
            "flip": "Flipped upside down",
            "jpeg": f"Blocky, as when saved as a JPEG of quality {self.amount:.0f} out of 100",
        }[self.kind] + "."

    def _changed(self, pixels: NDArray[np.uint8], scale: float) -> NDArray[np.uint8]:
        from qacap.photos import effects  # OpenCV is slow to import

        amount, sign = self.amount, -1 if self.across < 0.5 else 1
        match self.kind:
            case "motion-blur":
                kernel = effects.streak(round(amount), 45 * sign)
            case "defocus-blur":
                kernel = effects.disk(amount)
            case "bright" | "dark":
                return effects.gamma(pixels, amount)
            case "crop":
                cuts = (_opposite_cuts(amount, at) for at in (self.down, self.across))
                return effects.crop(pixels, *cuts)
            case "cutout":
                x, y = (amount / 2 + at * (1 - amount) for at in (self.across, self.down))
                return effects.cut_out(pixels, x, y, amount)
            case "rotate":
                return effects.rotate(pixels, amount * sign)
            case _:
                return pixels[::-1]
        return effects.convolve(pixels, effects.shrunk(kernel, scale) if scale < 1 else kernel)


def add_noise(
    image: PhotoSource, kind: str, severity: float | None = None, seed: int = 0
) -> Image.Image:
    """Return the photo with one of the paper's noises. The same arguments give the same pixels.

    `severity` runs from 0 to 1 over the paper's range; left out, it is drawn from that range.
    """
    return open_view(image, Noise(kind, severity, seed))


def open_view(image: PhotoSource, noise: Change | None) -> Image.Image:
    photo = open_photo(image)
    return noise.apply(photo) if noise else photo


def _opposite_cuts(share: float, position: float) -> tuple[float, float]:
    """One side loses the whole share and the other less, so the subject moves off centre."""
    if position < 0.5:
        return share, share * 2 * position
    return share * 2 * (1 - position), share
