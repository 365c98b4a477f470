"""Between a photo and the light that made it. Light adds up, and sRGB values do not."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Height by width by red, green and blue. 1 is the most that the sensor can record.
Light = NDArray[np.floating]

_PHONE_JPEG_QUALITY = 90
_LEVELS = np.arange(256, dtype=np.float32) / 255
LIGHT_OF_LEVEL = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)

# The gain stops when the photo's mean or its highlights reach this much of white.
_MEAN_LIGHT, _HIGHLIGHTS = 0.15, 0.9
# A photo that lacks less than two stops is left as it is. Beyond eight, there is only grain.
_LEAST_GAIN, _MOST_GAIN = 4, 256
_METERING_SIZE = (64, 64)


def as_light(photo: Image.Image) -> Light:
    return np.asarray(LIGHT_OF_LEVEL[np.asarray(photo)])


def as_levels(light: Light) -> NDArray[np.uint8]:
    """Clip, and encode as 8-bit sRGB."""
    light = light.clip(0, 1)
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(encoded * 255 + 0.5).astype(np.uint8)


def as_photo(light: Light) -> Image.Image:
    """What a phone would save of this light."""
    return through_jpeg(Image.fromarray(as_levels(light)))


def through_jpeg(photo: Image.Image, quality: int = _PHONE_JPEG_QUALITY) -> Image.Image:
    photo.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def brightened(photo: Image.Image) -> Image.Image:
    """Return the photo with more gain if it is dark all over, and otherwise the photo itself."""
    light = as_light(photo.resize(_METERING_SIZE, Image.Resampling.BOX))
    fullness = max(light.mean() / _MEAN_LIGHT, np.percentile(light, 99) / _HIGHLIGHTS)
    gain = 1 / max(float(fullness), 1 / _MOST_GAIN)
    if gain < _LEAST_GAIN:
        return photo
    return photo.point(as_levels(LIGHT_OF_LEVEL * gain).tolist() * 3)
