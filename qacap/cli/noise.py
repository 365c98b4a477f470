"""`qacap noise`."""

import io
from pathlib import Path

import click
from PIL import Image

from qacap.cli import options
from qacap.errors import PhotoError
from qacap.files import write_atomically
from qacap.photos.noise import Noise
from qacap.photos.opening import PHOTO_SUFFIXES, open_photo


@click.command()
@click.argument("image", type=click.Path(path_type=Path, readable=False))
@click.option("--kind", type=options.noise_kind, required=True)
@options.severity
@options.seed
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="Where to write the noisy photo. PNG keeps every pixel.",
)
def noise(image: Path, kind: str, severity: float | None, seed: int, output: Path) -> None:
    """Add a noise to a photo, and say what it did."""
    wanted = Noise(kind, severity, seed)
    suffix = output.suffix.lower()
    if suffix not in PHOTO_SUFFIXES:
        raise click.UsageError("--output needs an image suffix, such as .png.")
    try:
        photo = open_photo(image)
    except PhotoError as error:
        raise click.ClickException(f"{image}: {error}") from None
    if output.exists() and output.samefile(image):
        raise click.UsageError("--output would replace the original photo.")
    distortion = wanted.draw(photo)
    encoded = io.BytesIO()
    try:
        distortion.apply(photo).save(encoded, Image.registered_extensions()[suffix])
    except ValueError as error:
        raise click.ClickException(f"Cannot write {output}: {error}.") from None
    write_atomically(output, encoded.getvalue())
    click.echo(f"{distortion.kind}, severity {distortion.severity:.2f}. {distortion.describe()}")
