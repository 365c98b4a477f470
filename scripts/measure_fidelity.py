"""How far the path that users get is from plain fp32, on clean dev photos. Needs Java."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
from intervals import mean_with_interval
from measure_cider import cider_of_each, write_captions

from qacap.caption import Caption
from qacap.data import read_split
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.trained import TrainedCaptioner


def confidence_gaps(first: Caption, second: Caption) -> Iterator[float]:
    """Up to the first word that differs: after it, the two answer different questions."""
    for one, other in zip(first.words, second.words, strict=False):
        if one.text != other.text or one.confidence is None or other.confidence is None:
            return
        yield abs(one.confidence - other.confidence)


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=click.Path(path_type=Path))
@click.option("--limit", type=int, help="At most this many photos from each folder.")
def main(data: Sequence[Path], limit: int | None) -> None:
    photos = [photo for folder in data for photo in read_split(folder, "dev", limit)]
    paths = []
    for precision in ("", "fp32"):
        os.environ["QACAP_PRECISION"] = precision
        networks = [TrainedCaptioner(model).network for model in DEFAULT_PAIR]
        paths.append(write_captions(networks, photos, None))
    gains = []
    for model, tuned, plain in zip(DEFAULT_PAIR, *paths, strict=True):
        pairs = list(zip(tuned, plain, strict=True))
        gains.append(cider_of_each(tuned, photos) - cider_of_each(plain, photos))
        click.echo(
            f"{model}: CIDEr {mean_with_interval(gains[-1], sign='+')}; word confidence off by "
            f"{np.mean([gap for pair in pairs for gap in confidence_gaps(*pair)]):.3f}; "
            f"{sum(one.text == other.text for one, other in pairs)} of {len(pairs)} captions equal"
        )
    click.echo(f"both: CIDEr {mean_with_interval(np.mean(gains, axis=0), sign='+')}")


if __name__ == "__main__":
    main()
