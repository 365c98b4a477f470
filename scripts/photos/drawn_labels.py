"""Medicine boxes and price tickets, drawn so that the one number on each is known."""

import random
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

_DRUGS = ("Ibuprofen", "Aspirin", "Warfarin", "Metformin", "Codeine", "Insulin", "Tramadol")
_DOSES = ("5", "15", "25", "30", "60", "75", "80", "150", "300", "350", "600", "850")
_INKS = ("#1456a0", "#a01438", "#14703c", "#5a2d8c", "#222222")


def save_labels(folder: Path, count: int, seed: int) -> dict[Path, str]:
    """Seed 0 is for testing, 1 for choosing settings and 2 for training."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, numbers = random.Random(seed), {}
    for at in range(count):
        path = folder / f"label-{seed}-{at}.png"
        photo, numbers[path] = _draw(rng, medicine=at % 2 == 0)
        photo.save(path)
    return numbers


def save_labels_on_wood(folder: Path, count: int) -> list[Path]:
    """Labels on plain tables of many browns, which are as smooth and as warm as a fingertip."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, paths = random.Random(3), [folder / f"wood-{at}.png" for at in range(count)]
    for at, path in enumerate(paths):
        hue, saturation, value = rng.randint(10, 40), rng.randint(35, 75), rng.randint(30, 85)
        photo, _ = _draw(rng, at % 2 == 0, f"hsv({hue},{saturation}%,{value}%)")
        photo.save(path)
    return paths


def save_notes(folder: Path, count: int) -> list[Path]:
    """Sheets with a line or two of small print."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, paths = random.Random(0), [folder / f"note-{at}.png" for at in range(count)]
    for path in paths:
        sheet = Image.new("RGB", (960, 720), rng.choice(["white", "#f4f1e8", "#dde2e6", "#c8c4bc"]))
        lines = [f"{rng.choice(_DRUGS)}, {rng.choice(_DOSES)} mg daily" for _ in range(2)]
        ImageDraw.Draw(sheet).text(
            (rng.randrange(100, 400), rng.randrange(100, 550)),
            "\n".join(lines[: rng.randint(1, 2)]),
            rng.choice(_INKS),
            font_size=rng.randrange(18, 48),
        )
        sheet.save(path)
    return paths


def _draw(rng: random.Random, medicine: bool, table: str = "") -> tuple[Image.Image, str]:
    if medicine:
        number = rng.choice(_DOSES)
        lines = rng.choice(_DRUGS), f"{number} mg"
    else:
        number = f"{rng.randrange(2, 99)}.{rng.choice(['99', '50', '25', '80', '36'])}"
        lines = rng.choice(["Total", "Price", "To pay"]), f"${number}"
    photo = Image.new("RGB", (960, 720), "#d9d4c9")
    draw, ink = ImageDraw.Draw(photo), rng.choice(_INKS)
    draw.rectangle((0, 430, 960, 720), table or rng.choice(["#8a6844", "#6f7a80", "#b9a58a"]))
    if medicine:
        draw.polygon([(180, 210), (250, 150), (840, 150), (780, 210)], "#dfe3e8")
        draw.polygon([(780, 210), (840, 150), (840, 500), (780, 570)], "#b4bcc6")
    draw.rectangle((180, 210, 780, 570), "#fbfbfb")
    draw.rectangle((180, 210, 780, 340), ink)
    for text, down, colour in zip(lines, (275, 455), ("white", ink), strict=True):
        font = ImageFont.load_default(rng.randrange(70, 110))
        draw.text((480, down), text, colour, font, anchor="mm", stroke_width=1)
    return photo, number
