"""The name of the colour of a photo that shows nothing else."""

from collections import Counter
from colorsys import rgb_to_hsv

import numpy as np
from PIL import Image

# Each hue runs up to this many degrees round the colour wheel.
_HUES = {
    15: "red",
    42: "orange",
    70: "yellow",
    170: "green",
    260: "blue",
    300: "purple",
    340: "pink",
}
_PLAIN_FROM = 0.8  # a lens shades its corners


def plain_colour(photo: Image.Image) -> str | None:
    """None if no one colour covers nearly all of it."""
    cells = np.asarray(photo.resize((12, 12), Image.Resampling.BOX)).reshape(-1, 3) / 255
    ((name, count),) = Counter(_name(*cell) for cell in cells).most_common(1)
    return name if count >= _PLAIN_FROM * len(cells) else None


def _name(red: float, green: float, blue: float) -> str:
    hue, saturation, value = rgb_to_hsv(red, green, blue)
    if value < 0.13:
        return "black"
    if saturation < 0.15:
        return "white" if value > 0.8 else "grey"
    name = next((name for degrees, name in _HUES.items() if 360 * hue < degrees), "red")
    if name == "orange" and (value < 0.65 or saturation < 0.4):
        return "brown" if value < 0.65 else "beige"
    return "pink" if name == "red" and saturation < 0.45 and value > 0.7 else name
