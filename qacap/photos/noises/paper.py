"""The synthetic noise of Yu et al. (2023), sections 3.1 and 4, drawn as imgaug draws it.

The tests hold these operations to imgaug's own, which need a build of OpenCV that uses libGL.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.photos.noises.kind import Draw, NoiseKind
from qacap.photos.opening import VIZWIZ_LONG_SIDE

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
Pixels = NDArray[np.uint8]
Kernel = NDArray[np.float32]

_BLUR_REACH = 32  # more than half of the longest kernel
_GREY = 128


class MotionBlur(NoiseKind):
    mild, harsh = 15, 50  # the kernel's length
    works_small = True

    def usual_severity(self, quantile: float) -> float:
        return int(36 * quantile) / 35  # each whole length is as likely

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return _blurred(photo, streak(round(draw.amount), 45 * _sign(draw), draw.down))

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
        return _blurred(photo, disk(draw.amount))

    def describe(self, draw: Draw) -> str:
        share = 2 * draw.amount / VIZWIZ_LONG_SIDE
        return f"Out of focus: each point spreads over {share:.1%} of its length."


class Gamma(NoiseKind):
    def __init__(self, harsh: float) -> None:
        self.harsh = harsh

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return Image.fromarray(gamma(np.asarray(photo), draw.amount))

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
        return Image.fromarray(crop(np.asarray(photo), (top, bottom), (left, right)))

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
        return Image.fromarray(cut_out(np.asarray(photo), centres, self.sizes(draw)))

    def describe(self, draw: Draw) -> str:
        height, width = (
            min(1, centre + size / 2) - max(0, centre - size / 2)
            for centre, size in zip((draw.down, draw.across), self.sizes(draw), strict=True)
        )
        return f"A grey patch towards the {draw.end} {draw.side} hides {height * width:.0%} of it."


class Rotate(NoiseKind):
    mild, harsh = 0, 45  # degrees

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return Image.fromarray(rotate(np.asarray(photo), draw.amount * _sign(draw)))

    def describe(self, draw: Draw) -> str:
        return f"Tilted {draw.amount:.0f} degrees to the {draw.side}."


class Flip(NoiseKind):
    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return photo.transpose(Image.Transpose.FLIP_TOP_BOTTOM)

    def describe(self, draw: Draw) -> str:
        return "Flipped upside down."


def _sign(draw: Draw) -> int:
    return -1 if draw.side == "left" else 1


def _blurred(photo: Image.Image, kernel: Kernel) -> Image.Image:
    """The paper's blur sizes are in pixels of a VizWiz photo."""
    scale = max(photo.size) / VIZWIZ_LONG_SIDE
    fitted = shrunk(kernel, scale) if scale < 1 else kernel
    return Image.fromarray(convolve(np.asarray(photo), fitted))


def convolve(pixels: Pixels, kernel: Kernel) -> Pixels:
    import cv2

    return np.asarray(cv2.filter2D(pixels, -1, kernel), np.uint8)


def streak(length: int, degrees: float, lean: float) -> Kernel:
    """A line whose weight runs from `lean` at one end to 1 - `lean` at the other."""
    side = length | 1
    line = np.zeros((side, side), np.uint8)
    line[:, side // 2] = np.linspace(lean, 1 - lean, side, dtype=np.float32) * 255
    turned = rotate(line, degrees).astype(np.float32) / 255
    return np.asarray(turned / turned.sum(), np.float32)


def disk(radius: float) -> Kernel:
    """With a soft rim, so that it grows smoothly, where imgaug has five fixed levels."""
    reach = int(radius) + 1
    distance = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1])
    cover = np.clip(radius + 0.5 - distance, 0, 1).astype(np.float32)
    return np.asarray(cover / cover.sum())


def shrunk(kernel: Kernel, scale: float) -> Kernel:
    """The same blur for a smaller photo, resampled to fractions of a pixel."""
    wide = np.pad(kernel, _BLUR_REACH - len(kernel) // 2)
    reach = int(_BLUR_REACH * scale) + 3
    gaps = np.arange(-reach, reach + 1)[:, None] - scale * np.arange(-_BLUR_REACH, _BLUR_REACH + 1)
    lanczos = np.sinc(gaps) * np.sinc(gaps / 3) * (abs(gaps) < 3)
    small = (lanczos @ wide @ lanczos.T).astype(np.float32)
    return np.asarray(small / small.sum())


def gamma(pixels: Pixels, power: float) -> Pixels:
    table = np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(power) * 255
    return table.astype(np.uint8)[pixels]


def crop(pixels: Pixels, rows: tuple[float, float], columns: tuple[float, float]) -> Pixels:
    """Cut these shares from the start and the end, and scale the rest back to the same size."""
    import cv2

    height, width, _ = pixels.shape
    top, bottom = np.round(np.float32(height) * np.array(rows)).astype(int)
    left, right = np.round(np.float32(width) * np.array(columns)).astype(int)
    kept = pixels[top : height - bottom, left : width - right]
    return np.asarray(cv2.resize(kept, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def cut_out(pixels: Pixels, centres: tuple[float, float], sizes: tuple[float, float]) -> Pixels:
    """A grey patch, which may hang over the edge. Both are shares of the height and the width."""
    rows, columns = (
        slice(max(0, int((centre - size / 2) * side)), int((centre + size / 2) * side))
        for centre, size, side in zip(centres, sizes, pixels.shape, strict=False)
    )
    patched = pixels.copy()
    patched[rows, columns] = _GREY
    return patched


def rotate(pixels: Pixels, degrees: float) -> Pixels:
    """Clockwise, with black corners."""
    import cv2

    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -degrees, 1)
    return np.asarray(cv2.warpAffine(pixels, matrix, (width, height)), np.uint8)
