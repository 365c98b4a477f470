"""Light and sharpness, read straight from the pixels."""

from collections.abc import Mapping

import numpy as np
import scipy  # which imports ndimage at its first use, and so never for a cached photo
from numpy.typing import NDArray
from PIL import Image

from qacap.photos.opening import resize_long_side

_FINE, _COARSE = 640, 192
# In grey levels. Sensor grain and a finger's shading stay below it; faint print does not.
_LEAST_DETAIL = 2.0
_GRAIN = 4  # grey levels, so that grain in an empty photo does not pass for sharp edges
_SOFT_EDGE = 10  # grey levels a pixel
# Of 38 training photos with a finger drawn over the lens, 37 had a softer rim than this.
_SHARP_RIM_BELOW = 0.05
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))

Grey = NDArray[np.float32]


def measure(photo: Image.Image) -> dict[str, float]:
    """Flaw detectors name these measures, so none may change its meaning."""
    if max(photo.size) > _FINE:
        photo = resize_long_side(photo, _FINE)
    grey = photo.convert("L")
    fine, coarse = (
        np.asarray(each, np.float32) for each in (grey, resize_long_side(grey, _COARSE))
    )
    darkest, middle, lightest = np.percentile(coarse, [2, 50, 99])
    detail = abs(
        scipy.ndimage.gaussian_filter(coarse, 1) - scipy.ndimage.gaussian_filter(coarse, 2.5)
    )
    smooth = scipy.ndimage.gaussian_filter(detail, 4) < 0.5
    skin = _skin_coloured(resize_long_side(photo, _COARSE))
    fingertip = np.sqrt(np.mean(smooth & skin))
    figures = {
        "darkest": darkest / 255,
        "middle": middle / 255,
        "lightest": np.log1p(lightest),
        "burnt_out": np.mean(coarse > 245),
        "most_detail": np.log1p(np.percentile(detail, 99.9)),
        "usual_detail": np.log1p(detail.mean()),
        "featureless": smooth.mean(),
        "fingertip": fingertip,
        "fine_sharpness": _sharpness(fine),
        "coarse_sharpness": _sharpness(coarse),
        "soft_fingertip": fingertip * _softness_of_rim(smooth & skin, coarse),
    }
    return {name: float(value) for name, value in figures.items()}


def is_blank(measures: Mapping[str, float]) -> bool:
    """Black, white or covered. A rule, so that it holds whatever any model makes of the photo."""
    return bool(np.expm1(measures["most_detail"]) < _LEAST_DETAIL)


def without_table(measures: Mapping[str, float]) -> Mapping[str, float]:
    """A finger on the lens is never in focus, so a brown patch with a sharp rim is not one."""
    is_table = measures["soft_fingertip"] < _SHARP_RIM_BELOW * measures["fingertip"]
    return {**measures, "fingertip": 0.0} if is_table else measures


def _skin_coloured(photo: Image.Image) -> NDArray[np.bool_]:
    """Any tone of skin, or the red of light that has passed through it."""
    red, green, blue = np.asarray(photo.convert("RGB"), np.float32).transpose(2, 0, 1)
    return np.asarray((green < 0.85 * red) & (blue <= green))


def _softness_of_rim(region: NDArray[np.bool_], grey: Grey) -> float:
    """The share of a smooth region's rim with no sharp edge near, as a table's would have."""
    rim = region & ~scipy.ndimage.binary_erosion(region, border_value=1)
    steepest_nearby = scipy.ndimage.maximum_filter(
        scipy.ndimage.gaussian_gradient_magnitude(grey, 0.7), 25
    )
    return float(np.mean(steepest_nearby[rim] < _SOFT_EDGE)) if rim.any() else 1.0


def _sharpness(grey: Grey) -> float:
    """How much the strongest edges lose to a blur, in the direction where they lose least."""
    softened = scipy.ndimage.gaussian_filter(grey, 2)
    ratios = (_steepest(grey, way) / _steepest(softened, way) for way in _DIRECTIONS)
    return float(np.log(min(ratios)))


def _steepest(grey: Grey, way: tuple[int, int]) -> float:
    steps = abs(grey - np.roll(grey, way, axis=(0, 1)))[1:, 1:-1]
    # So few that one line of print on a page has enough of them.
    return _GRAIN + (float(np.percentile(steps, 99.9)) if steps.size else 0)
