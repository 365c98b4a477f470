"""The synthetic noise of Yu et al. (2023), sections 3.1 and 4, drawn as imgaug draws it."""

import numpy as np
from PIL import Image

from qacap.photos.noises import imgaug_operations as operations
from qacap.photos.noises.kind import VIZWIZ_LONG_SIDE, Draw, NoiseKind

# Percent of VizWiz photos with each flaw. Blur and rotation are each shared between two noises.
# Brightness is one gamma from 0.5 to 2, so it darkens two photos for each that it brightens.
FLAW_RATES = {
    "motion-blur": 41.0 / 2,
    "defocus-blur": 41.0 / 2,
    "bright": (5.3 + 5.6) / 3,
    "dark": (5.3 + 5.6) * 2 / 3,
    "crop": 55.6,
    "cutout": 3.6,
    "rotate": 17.5 / 2,
    "flip": 17.5 / 2,
}


class MotionBlur(NoiseKind):
    mild, harsh = 15, 50  # the kernel's length
    works_small = True

    def usual_severity(self, quantile: float) -> float:
        return int(36 * quantile) / 35  # each whole length is as likely

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return _blurred(photo, operations.streak(round(draw.amount), 45 * _sign(draw), draw.down))

    def describe(self, draw: Draw) -> str:
        share = draw.amount / VIZWIZ_LONG_SIDE
        return f"Smeared diagonally over {share:.1%} of its length, as by a shaky hand."


class DefocusBlur(NoiseKind):
    mild, harsh = 3, 10  # the disk's radius
    works_small = True
    _IMGAUG_RADII = (3, 4, 6, 8, 10)

    def usual_severity(self, quantile: float) -> float:
        return (self._IMGAUG_RADII[int(5 * quantile)] - self.mild) / (self.harsh - self.mild)

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return _blurred(photo, operations.disk(draw.amount))

    def describe(self, draw: Draw) -> str:
        share = 2 * draw.amount / VIZWIZ_LONG_SIDE
        return f"Out of focus: each point spreads over {share:.1%} of its length."


class Gamma(NoiseKind):
    def __init__(self, harsh: float) -> None:
        self.harsh = harsh

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return Image.fromarray(operations.gamma(np.asarray(photo), draw.amount))

    def describe(self, draw: Draw) -> str:
        change = "Darkened" if self.harsh > 1 else "Brightened"
        return f"{change}: mid-grey goes from 50% to {0.5**draw.amount:.0%} of white."


class Crop(NoiseKind):
    mild, harsh = 0, 0.2  # the deepest of the four cuts, as a share of the side
    _SIDES = ("top", "bottom", "left", "right")

    def usual_severity(self, quantile: float) -> float:
        return float(quantile ** (1 / 4))  # the largest of four uniform draws

    def cuts(self, draw: Draw) -> dict[str, float]:
        shares = draw.generator().random(4)
        return dict(zip(self._SIDES, (draw.amount * shares / shares.max()).tolist(), strict=True))

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        top, bottom, left, right = self.cuts(draw).values()
        return Image.fromarray(operations.crop(np.asarray(photo), (top, bottom), (left, right)))

    def describe(self, draw: Draw) -> str:
        cuts = self.cuts(draw)
        deepest = max(cuts, key=cuts.__getitem__)
        kept = (1 - cuts["top"] - cuts["bottom"]) * (1 - cuts["left"] - cuts["right"])
        return f"Badly framed: {draw.amount:.0%} is cut from the {deepest}, and {kept:.0%} is left."


class Cutout(NoiseKind):
    mild, harsh = 0.1, 0.5  # the larger of the patch's two shares of the height and the width

    def usual_severity(self, quantile: float) -> float:
        return float(quantile ** (1 / 2))  # the larger of two uniform draws

    def sizes(self, draw: Draw) -> tuple[float, float]:
        shares = draw.generator().random(2)
        height, width = self.mild + (draw.amount - self.mild) * shares / shares.max()
        return height, width

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        centres = draw.down, draw.across
        return Image.fromarray(operations.cut_out(np.asarray(photo), centres, self.sizes(draw)))

    def describe(self, draw: Draw) -> str:
        height, width = (
            min(1, centre + size / 2) - max(0, centre - size / 2)
            for centre, size in zip((draw.down, draw.across), self.sizes(draw), strict=True)
        )
        return f"A grey patch towards the {draw.end} {draw.side} hides {height * width:.0%} of it."


class Rotate(NoiseKind):
    mild, harsh = 0, 45  # degrees

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return Image.fromarray(operations.rotate(np.asarray(photo), draw.amount * _sign(draw)))

    def describe(self, draw: Draw) -> str:
        return f"Tilted {draw.amount:.0f} degrees to the {draw.side}."


class Flip(NoiseKind):
    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return photo.transpose(Image.Transpose.FLIP_TOP_BOTTOM)

    def describe(self, draw: Draw) -> str:
        return "Flipped upside down."


def _sign(draw: Draw) -> int:
    return -1 if draw.side == "left" else 1


def _blurred(photo: Image.Image, kernel: operations.Kernel) -> Image.Image:
    scale = max(photo.size) / VIZWIZ_LONG_SIDE
    fitted = operations.shrunk(kernel, scale) if scale < 1 else kernel
    return Image.fromarray(operations.convolve(np.asarray(photo), fitted))
