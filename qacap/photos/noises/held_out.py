"""Damage that no shipped model is trained on, to test whether robustness carries over."""

import numpy as np
from PIL import Image

from qacap.photos.noises.kind import Draw, NoiseKind
from qacap.photos.noises.sensor import as_light, as_photo, through_jpeg


class Jpeg(NoiseKind):
    mild, harsh = 30, 5  # quality

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return through_jpeg(photo, round(draw.amount))

    def describe(self, draw: Draw) -> str:
        return f"Blocky, as when saved as a JPEG of quality {draw.amount:.0f} out of 100."


class ZoomBlur(NoiseKind):
    mild, harsh = 0.1, 0.3  # how much larger the scene has grown when the shutter closes
    works_small = True
    _MOMENTS = 24

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        import cv2

        light, centre = as_light(photo), ((photo.width - 1) / 2, (photo.height - 1) / 2)
        total = np.zeros_like(light)
        for zoom in np.linspace(1, 1 + draw.amount, self._MOMENTS):
            zoomed = cv2.warpAffine(light, cv2.getRotationMatrix2D(centre, 0, zoom), photo.size)
            total += np.asarray(zoomed, np.float32)
        return as_photo(total / self._MOMENTS)

    def describe(self, draw: Draw) -> str:
        return f"Streaked outwards, as if the scene grew {draw.amount:.0%} while it was taken."


class Fog(NoiseKind):
    mild, harsh = 0.5, 0.9  # the share of the scene's light that is scattered, on average
    works_small = True
    _FOG_LIGHT = 0.7

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        import cv2

        banks = draw.generator().uniform(0.6, 1.4, (4, 4)).astype(np.float32)
        depth = cv2.resize(banks, photo.size, interpolation=cv2.INTER_CUBIC)
        passing = np.float32(1 - draw.amount) ** depth[..., None]
        return as_photo(as_light(photo) * passing + self._FOG_LIGHT * (1 - passing))

    def describe(self, draw: Draw) -> str:
        return f"Foggy, as through a misted lens that scatters {draw.amount:.0%} of the light."
