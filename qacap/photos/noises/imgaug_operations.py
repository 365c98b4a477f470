"""What the paper's noises do to pixels.

These are imgaug's operations, which the paper used, and the tests hold them to it. imgaug itself
would install a build of OpenCV that needs libGL, which slim servers lack.
"""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Kernel = NDArray[np.float32]

_BLUR_REACH = 32  # more than half of the longest kernel
_GREY = 128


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
