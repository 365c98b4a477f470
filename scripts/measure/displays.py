"""What the reader makes of drawn seven-segment displays, and what a question about one is told."""

import random
from pathlib import Path

import click
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from qacap.caption import Caption
from qacap.evidence.text import read_photo
from qacap.safety.answers import with_answer_verdict
from qacap.safety.policy import ANSWER_THRESHOLDS
from qacap.safety.witnesses import LEGIBLE_FROM

_CASE = (225, 222, 215)
# The panel and its digits: plain liquid crystal, red diodes and a blue backlight.
_COLOURS = [((165, 180, 160), "#1e231e"), ((15, 10, 10), "#ff3228"), ((120, 170, 240), "#0f1432")]
_DEVICES = {"Thermostat": (15, 28), "Thermometer": (95, 104), "Digital Scale": (45, 250)}


def drawn(name: str, value: str, font: Path, draws: random.Random) -> Image.Image:
    """A device with its name above its display, tilted and blurred."""
    photo, (panel, ink) = Image.new("RGB", (480, 352), _CASE), draws.choice(_COLOURS)
    pen = ImageDraw.Draw(photo)
    pen.text((240, 60), name, "black", ImageFont.load_default(32), "mm")
    pen.rectangle((50, 100, 430, 270), panel)
    pen.text((240, 185), value, ink, ImageFont.truetype(font, draws.randint(50, 95)), "mm")
    photo = photo.rotate(draws.uniform(-12, 12), Image.Resampling.BICUBIC, fillcolor=_CASE)
    return photo.filter(ImageFilter.GaussianBlur(draws.uniform(0, 3)))


@click.command(help=__doc__)
@click.option("--fonts", type=Path, default="/usr/share/fonts/truetype/dseg", show_default=True)
@click.option("--photos", default=100, show_default=True)
def main(fonts: Path, photos: int) -> None:
    if not (files := sorted(fonts.glob("DSEG7[CM]*.ttf"))):
        raise click.UsageError(f"{fonts} has no DSEG7 font. Install Debian's fonts-dseg.")
    draws, right, wrong, told = random.Random(0), 0, 0, 0
    for _ in range(photos):
        name = draws.choice(list(_DEVICES))
        value = f"{draws.uniform(*_DEVICES[name]):.{draws.randint(0, 1)}f}"
        reading = read_photo(drawn(name, value, draws.choice(files), draws))
        sure = (e for e in reading.lines if e.numbers_confirmed and e.confidence >= LEGIBLE_FROM)
        number = " ".join(line.text for line in sure if any(map(str.isdigit, line.text)))
        right, wrong = right + (number == value), wrong + (number not in ("", value))
        # The worst case: a sure model repeats the reader, and the question names no device.
        answer = Caption(number, 1, is_calibrated=True, reading=reading, question="What's it say?")
        told += any(map(str.isdigit, with_answer_verdict(answer, ANSWER_THRESHOLDS).message or ""))
    click.echo(f"Of {photos} displays, {right} were confirmed rightly and {wrong} wrongly.")
    click.echo(f"A number was told for {told}.")


if __name__ == "__main__":
    main()
