"""Compare the `low-light` noise with real dark photos of the same scenes."""

from pathlib import Path

import click
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from tabulate import tabulate

from qacap.photos.light import as_light
from qacap.photos.noise import add_noise
from qacap.photos.opening import is_photo_name, open_photo

_HEADINGS = ["Dark photos", "Mean level, of 255", "Share of the lit twin's light, %", "Grain"]


def darkness(dark: Image.Image, lit: Image.Image) -> list[float]:
    grey = np.asarray(dark, np.float32).mean(axis=2)
    # As a standard deviation, but from the median so that edges do not count.
    grain = 1.48 * np.median(abs(grey - gaussian_filter(grey, 1.5)))
    return [grey.mean(), 100 * as_light(dark).mean() / as_light(lit).mean(), grain]


@click.command(help=__doc__)
@click.argument("folder", type=Path)
def main(folder: Path) -> None:
    real, made = [], []
    for path in sorted((folder / "normal").iterdir()):
        if is_photo_name(path.name):
            lit = open_photo(path)
            real.append(darkness(open_photo(folder / "dark" / path.name), lit))
            made.append(darkness(add_noise(lit, "low-light"), lit))
    rows = []
    for name, figures in {"Real": real, "`low-light`": made}.items():
        quartiles = np.percentile(figures, [50, 25, 75], axis=0).T
        rows.append([name, *("{:.1f} ({:.1f} to {:.1f})".format(*each) for each in quartiles)])
    click.echo(tabulate(rows, _HEADINGS, "github"))


if __name__ == "__main__":
    main()
