"""Damage as a camera makes it: done to the light, and then saved as a JPEG.

These ranges were fixed before any model was trained on them. Every published figure under
`camera` depends on them, so a harsher or milder noise needs a new name.
"""

import numpy as np
from PIL import Image

from qacap.photos.light import Light, as_light, as_photo, through_jpeg
from qacap.photos.noises.kind import Draw, NoiseKind
from qacap.photos.noises.paper import Kernel, disk


class Shake(NoiseKind):
    mild, harsh = 0.04, 0.09  # the path's length, as a share of the long side
    works_small = True
    _POINTS = 512

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return _blurred(photo, self.path(draw, max(photo.size)))

    def path(self, draw: Draw, long_side: int) -> Kernel:
        """How long the lens dwelt on each pixel. The hand keeps turning as it moves."""
        bend, wobble = draw.generator().uniform(-1, 1, 2)
        time = np.linspace(-0.5, 0.5, self._POINTS)
        headings = np.pi * (draw.across + bend * time) + 0.5 * wobble * np.cos(2 * np.pi * time)
        steps = np.stack([np.sin(headings), np.cos(headings)], axis=1)  # (points, 2)
        places = steps.cumsum(axis=0) * draw.amount * long_side / self._POINTS
        places -= places.mean(axis=0)
        reach = int(abs(places).max()) + 1
        # Each point is shared between the four pixels around it.
        shares = (1 - abs(places[..., None] - np.arange(-reach, reach + 1))).clip(min=0)
        return np.asarray(shares[:, 0].T @ shares[:, 1] / self._POINTS, np.float32)

    def describe(self, draw: Draw) -> str:
        return f"Shaken: each point smears along a curve, over {draw.amount:.0%} of its length."


class OutOfFocus(NoiseKind):
    mild, harsh = 0.012, 0.028  # the disc's radius, as a share of the long side
    works_small = True

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return _blurred(photo, disk(draw.amount * max(photo.size)))

    def describe(self, draw: Draw) -> str:
        return f"Far out of focus: each point spreads over {2 * draw.amount:.1%} of its length."


class _Exposure(NoiseKind):
    """Its amount multiplies the light, so equal steps of severity are equal numbers of stops."""

    works_small = True

    def amount(self, severity: float) -> float:
        return float(self.mild * (self.harsh / self.mild) ** severity)


class LowLight(_Exposure):
    mild, harsh = 0.03, 0.003
    # For a pixel of a photo 600 pixels long. A smaller photo's pixels each gather more light.
    _ELECTRONS_AT_WHITE, _READ_NOISE, _LONG_SIDE = 12_000, 3, 600
    _MOST_GAIN = 4

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        pooled = (self._LONG_SIDE / max(photo.size)) ** 2
        white = self._ELECTRONS_AT_WHITE * pooled
        electrons = as_light(photo) * (draw.amount * white)
        # Shot noise's variance is the count of electrons, and the readout adds its own.
        deviation = np.sqrt(electrons + self._READ_NOISE**2 * pooled)
        electrons += deviation * draw.generator().standard_normal(electrons.shape, np.float32)
        return as_photo(electrons * (self._MOST_GAIN**draw.across / white))

    def describe(self, draw: Draw) -> str:
        return f"Dark and grainy, as if taken with {draw.amount:.1%} of the light."


class Glare(_Exposure):
    mild, harsh = 6, 20

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return as_photo(as_light(photo) * draw.amount)

    def describe(self, draw: Draw) -> str:
        return f"Washed out by {draw.amount:.0f} times the light: its pale parts are pure white."


class QuarterTurn(NoiseKind):
    _TURNS = ("Turned a quarter to the left", "Turned upside down", "Turned a quarter to the right")

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        return through_jpeg(photo.rotate(90 * (1 + self._choice(draw)), expand=True))

    def describe(self, draw: Draw) -> str:
        return f"{self._TURNS[self._choice(draw)]}, as when the phone is held that way."

    def _choice(self, draw: Draw) -> int:
        return min(int(3 * draw.across), 2)


class Finger(NoiseKind):
    mild, harsh = 0.3, 0.6  # how far it reaches across the photo
    works_small = True
    _EDGES = ("left", "bottom", "right", "top")
    _GRID = 96

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        import cv2

        generator = draw.generator()
        half_width, softness, slant, green, blue, stops = generator.uniform(
            [0.22, 0.04, -0.4, 0.08, 0.4, -5], [0.4, 0.12, 0.4, 0.6, 0.85, -0.7]
        )
        down, inward = np.mgrid[0 : 1 : self._GRID * 1j, 0 : 1 : self._GRID * 1j]
        off_axis = down - (0.25 + 0.5 * draw.down) - slant * inward
        distance = np.hypot(inward / draw.amount, off_axis / half_width)  # 1 at the finger's rim
        # So near the lens it is out of focus, and its rim lets some of the scene's light by.
        cover = (1 - np.tanh((distance - 1) / softness / 2)) / 2
        # From skin in daylight to the red of light that has passed through it.
        colour = np.array([1, green, green * blue]) * 2**stops
        skin = colour * (0.5 + 0.5 * distance.clip(max=1) ** 2)[..., None]
        layer = np.rot90(np.dstack([skin * cover[..., None], cover]), self._edge(draw))
        resized = cv2.resize(np.ascontiguousarray(layer, np.float32), photo.size)
        finger, hidden = np.split(np.asarray(resized, np.float32), [3], axis=-1)
        return as_photo(as_light(photo) * (1 - hidden) + finger)

    def describe(self, draw: Draw) -> str:
        edge = self._EDGES[self._edge(draw)]
        return f"A finger over the lens reaches {draw.amount:.0%} of the way in from the {edge}."

    def _edge(self, draw: Draw) -> int:
        return min(int(4 * draw.across), 3)


# No shipped model is trained on the next three, which test whether robustness carries over.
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


def _blurred(photo: Image.Image, kernel: Kernel) -> Image.Image:
    import cv2

    light: Light = np.asarray(cv2.filter2D(as_light(photo), -1, kernel), np.float32)
    return as_photo(light)
