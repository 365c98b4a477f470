"""Raising a dark photo's gain, as a camera's automatic exposure would have done."""

import numpy as np
from PIL import Image

from qacap.photos.light import LIGHT_OF_LEVEL, as_levels, as_light

# The gain stops when the photo's mean or its highlights reach this much of white.
_MEAN_LIGHT, _HIGHLIGHTS = 0.15, 0.9
# A photo that lacks less than two stops is left as it is. Beyond eight, there is only grain.
_LEAST_GAIN, _MOST_GAIN = 4, 256
_METERING_SIZE = (64, 64)


def brightened(photo: Image.Image) -> Image.Image:
    """Return the photo with more gain if it is dark all over, and otherwise the photo itself."""
    light = as_light(photo.resize(_METERING_SIZE, Image.Resampling.BOX))
    fullness = max(light.mean() / _MEAN_LIGHT, np.percentile(light, 99) / _HIGHLIGHTS)
    gain = 1 / max(float(fullness), 1 / _MOST_GAIN)
    if gain < _LEAST_GAIN:
        return photo
    return photo.point(as_levels(LIGHT_OF_LEVEL * gain).tolist() * 3)
