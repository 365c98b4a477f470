"""The example gallery: two drawn packages, and scikit-image's public-domain and CC0 photos."""

from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from qacap.photos.opening import open_photo

_SAMPLE_FILES = {
    "Coffee": "coffee.png",
    "Cat": "chelsea.png",
    "Coins": "coins.png",
    "Astronaut": "astronaut.png",
    "Rocket": "rocket.jpg",
    "Shaky clock": "clock_motion.png",
}


# From scikit-image's notes on each photo.
EXAMPLE_CONTEXTS = {
    "Astronaut": "Eileen Collins first piloted the Space Shuttle in 1995.",
    "Rocket": "A SpaceX Falcon 9 carries DSCOVR from Launch Complex 40 at Cape Canaveral.",
    "Coins": "Greek coins from Pompeii, in the Brooklyn Museum.",
    "Coffee": "A morning at the Pikolo Espresso Bar.",
}


@cache
def example_photos() -> dict[str, Image.Image]:
    """Each example photo, by the name that the pages give it."""
    import skimage.data  # slow to import

    folder = Path(skimage.data.__file__).parent
    samples = {name: open_photo(folder / file) for name, file in _SAMPLE_FILES.items()}
    return {"Medicine": _medicine_box(), "Bleach": _bleach_bottle(), **samples}


def _medicine_box() -> Image.Image:
    photo, draw = _table_top("#8a6844")
    draw.polygon([(170, 250), (240, 190), (830, 190), (770, 250)], "#dfe3e8")
    draw.polygon([(770, 250), (830, 190), (830, 500), (770, 580)], "#b4bcc6")
    draw.rectangle((170, 250, 770, 580), "#fbfbfb")
    draw.rectangle((170, 250, 770, 375), "#1456a0")
    _write(draw, (470, 313), "Paracetamol", 84, "white")
    _write(draw, (470, 435), "500 mg tablets", 56, "#14325a")
    _write(draw, (400, 525), "Pain relief, 16 tablets", 34, "#333333")
    for left in (610, 680):
        draw.ellipse((left, 495, left + 60, 555), "white", "#8b95a1", 3)
        draw.line((left + 10, 525, left + 50, 525), "#8b95a1", 3)
    return photo


def _bleach_bottle() -> Image.Image:
    photo, draw = _table_top("#6f7a80")
    draw.rounded_rectangle((430, 40, 530, 110), 10, "#c62828")
    draw.polygon(
        [(440, 110), (520, 110), (530, 160), (634, 270), (326, 270), (430, 160)], "#f2cf2e"
    )
    draw.rounded_rectangle((320, 240, 640, 680), 50, "#f2cf2e")
    draw.rounded_rectangle((340, 320, 620, 610), 16, "white")
    _write(draw, (480, 390), "BLEACH", 66, "#123c8c")
    _write(draw, (480, 475), "Do not drink", 38, "#c62828")
    _write(draw, (480, 555), "750 ml", 34, "#333333")
    return photo


def _table_top(colour: str) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    photo = Image.new("RGB", (960, 720), "#d9d4c9")
    draw = ImageDraw.Draw(photo)
    draw.rectangle((0, 430, 960, 720), colour)
    return photo, draw


def _write(draw: ImageDraw.ImageDraw, at: tuple[int, int], text: str, size: int, ink: str) -> None:
    draw.text(at, text, ink, ImageFont.load_default(size), anchor="mm", stroke_width=1)
