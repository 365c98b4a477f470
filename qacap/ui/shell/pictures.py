"""Photos and heatmaps as data URIs, so that showing one writes no file."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.photos.opening import no_longer_than

PREVIEW_SIDE = 900
_HEATMAP_SIDE = 48
# Share of the peak, and RGBA. It goes from dimmed to bright, so it reads without colour vision.
_HEAT_STOPS = (0, 0.25, 0.6, 1)
_HEAT_COLOURS = ((8, 8, 40, 165), (120, 30, 110, 110), (250, 120, 20, 110), (255, 240, 70, 150))


@dataclass(frozen=True)
class InlinePhoto:
    uri: str
    shape: float  # width over height

    @classmethod
    def of(cls, photo: Image.Image) -> "InlinePhoto":
        return cls(photo_uri(photo), photo.width / photo.height)


def photo_uri(photo: Image.Image, side: int = PREVIEW_SIDE) -> str:
    return _data_uri(no_longer_than(photo, side), "jpeg", quality=90)


def heatmap_uri(attention: NDArray[np.float32]) -> str:
    """A square overlay that the page stretches over the photo, undoing the model's squash."""
    grid = Image.fromarray((attention / attention.max()).astype(np.float32))
    heat = np.asarray(grid.resize((_HEATMAP_SIDE, _HEATMAP_SIDE), Image.Resampling.BICUBIC))
    channels = [np.interp(heat, _HEAT_STOPS, levels) for levels in zip(*_HEAT_COLOURS, strict=True)]
    return _data_uri(Image.fromarray(np.dstack(channels).astype(np.uint8)), "png")


def _data_uri(image: Image.Image, kind: str, **options: int) -> str:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
