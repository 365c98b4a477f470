"""Flaws as plain as the real ones, which the paper's noises are too mild to stand in for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from qacap.photos.noise import Distortion
from qacap.photos.opening import photo_hash


@dataclass(frozen=True)
class Damage:
    """One flaw, drawn from the seed and the photo. A `ruinous` one leaves nothing to recognise."""

    kind: str
    ruinous: bool = False
    seed: int = 0

    @property
    def flaws(self) -> frozenset[str]:
        if not self.ruinous:
            return frozenset([self.kind])
        # All but darkness take the photo out of focus too.
        return frozenset([self.kind, "unrecognisable", *["blur"] * (self.kind != "dark")])

    def apply(self, photo: Image.Image) -> Image.Image:
        rng = np.random.default_rng([self.seed, int(photo_hash(photo), 16)])
        return _MAKERS[self.kind](photo, self.ruinous, rng)


def every_damage(seed: int) -> list[Damage]:
    """List each kind of flaw, and then the ruinous form of each that has one."""
    ruinous = [Damage(kind, True, seed) for kind in _MAKERS if kind != "rotation"]
    return [*(Damage(kind, False, seed) for kind in _MAKERS), *ruinous]


def blur_by(photo: Image.Image, share: float) -> Image.Image:
    """A Gaussian blur whose deviation is a share of the photo's length."""
    return photo.filter(ImageFilter.GaussianBlur(share * max(photo.size)))


def _blur(photo: Image.Image, ruinous: bool, rng: Generator) -> Image.Image:
    if ruinous:
        return blur_by(photo, rng.uniform(0.03, 0.08))
    if rng.random() < 0.5:
        return Distortion("motion-blur", *rng.random(3)).apply(photo)
    return blur_by(photo, rng.uniform(0.002, 0.008))


def _dark(photo: Image.Image, ruinous: bool, rng: Generator) -> Image.Image:
    gain = rng.uniform(0.003, 0.025) if ruinous else rng.uniform(0.1, 0.3)
    return _exposed(photo, gain, rng.uniform(0, 6), rng)


def _bright(photo: Image.Image, ruinous: bool, rng: Generator) -> Image.Image:
    if ruinous:
        return _exposed(blur_by(photo, 0.015), rng.uniform(1.5, 4), rng.uniform(140, 210), rng)
    return _exposed(photo, rng.uniform(1.8, 3), rng.uniform(20, 70), rng)


def _exposed(photo: Image.Image, gain: float, glare: float, rng: Generator) -> Image.Image:
    pixels = np.asarray(photo, np.float32) * gain + glare
    grain = rng.uniform(0, 3) * rng.standard_normal(pixels.shape, np.float32)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def _obscured(photo: Image.Image, ruinous: bool, rng: Generator) -> Image.Image:
    """A fingertip, far too close to be in focus, comes in from one side."""
    reach = rng.uniform(1.0, 1.4) if ruinous else rng.uniform(0.35, 0.65)
    half_width = rng.uniform(0.9, 1.3) if ruinous else rng.uniform(0.25, 0.5)
    middle, side = rng.uniform(0.3, 0.7), 64
    mask = Image.new("L", (side, side))
    box = (-reach, middle - half_width, reach, middle + half_width)
    ImageDraw.Draw(mask).ellipse([side * edge for edge in box], fill=255)
    mask = blur_by(mask, rng.uniform(0.02, 0.06)).rotate(90 * int(rng.integers(4)))
    # From skin in daylight to the red of light that has passed through it.
    green = rng.uniform(0.1, 0.75)
    colour = np.array([1, green, green * rng.uniform(0.6, 0.9)]) * rng.uniform(30, 255)
    shading = Image.fromarray((colour * rng.uniform(0.6, 1, (3, 3, 1))).astype(np.uint8))
    finger, mask = (each.resize(photo.size, Image.Resampling.BICUBIC) for each in (shading, mask))
    return Image.composite(finger, photo, mask)


def _framing(photo: Image.Image, ruinous: bool, rng: Generator) -> Image.Image:
    """Only a corner is in the frame, or the lens is so close that only a speck is."""
    kept = rng.uniform(0.03, 0.08) if ruinous else rng.uniform(0.45, 0.6)
    left, top = (1 - kept) * (rng.random(2) if ruinous else rng.integers(2, size=2))
    width, height = photo.size
    box = (left * width, top * height, (left + kept) * width - 0.01, (top + kept) * height - 0.01)
    return photo.resize(photo.size, Image.Resampling.BICUBIC, box) if ruinous else photo.crop(box)


def _rotation(photo: Image.Image, ruinous: bool, rng: Generator) -> Image.Image:
    return photo.rotate(90 * int(rng.integers(1, 4)), expand=True)


_MAKERS: dict[str, Callable[[Image.Image, bool, Generator], Image.Image]] = {
    "blur": _blur,
    "bright": _bright,
    "dark": _dark,
    "framing": _framing,
    "obscured": _obscured,
    "rotation": _rotation,
}
