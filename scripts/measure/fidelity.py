"""How far the path that users get is from fp32, on clean dev photos."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from qacap.caption import Caption
from qacap.data import read_split
from qacap.evaluation.captioning import SetCaptioner
from qacap.evaluation.tables import figure
from qacap.metrics.intervals import mean_estimate
from qacap.metrics.scores import References
from qacap.models.checkpoint import DEFAULT_PAIR


def confidence_gaps(first: Caption, second: Caption) -> Iterator[float]:
    """Up to the first word that differs: after it, the two answer different questions."""
    for one, other in zip(first.words, second.words, strict=False):
        if one.text != other.text or one.confidence is None or other.confidence is None:
            return
        yield abs(one.confidence - other.confidence)


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=click.Path(path_type=Path))
@click.option("--limit", type=int, help="At most this many photos from each folder.")
@click.option("--read", multiple=True, type=Path, help="Print both paths' captions of this photo.")
@click.option("--captions", type=Path, default="runs/fidelity", help="Kept here, to resume.")
def main(data: Sequence[Path], limit: int | None, read: Sequence[Path], captions: Path) -> None:
    photos = [photo for folder in data for photo in read_split(folder, "dev", limit)]
    scored, to_read = {}, {}
    for path, precision in {"tuned": "", "fp32": "fp32"}.items():
        os.environ["QACAP_PRECISION"] = precision
        writer = SetCaptioner(DEFAULT_PAIR, captions)
        click.echo(f"{path}: {writer.runtime}")
        scored[path] = writer.caption([photo.path for photo in photos], None)
        to_read[path] = writer.caption(read, None)

    references, gains = References([photo.captions for photo in photos]), []
    for model in DEFAULT_PAIR:
        tuned, plain = (
            references.measure([caption.text for caption in written[model]]).cider_of_each
            for written in scored.values()
        )
        gains.append(tuned - plain)
        pairs = list(zip(scored["tuned"][model], scored["fp32"][model], strict=True))
        click.echo(
            f"{model}: CIDEr {figure(mean_estimate(gains[-1]), len(photos), '+')}; word confidence "
            f"off by {np.mean([gap for pair in pairs for gap in confidence_gaps(*pair)]):.3f}; "
            f"{sum(one.text == other.text for one, other in pairs)} of {len(pairs)} captions equal"
        )
    click.echo(f"both: CIDEr {figure(mean_estimate(np.mean(gains, axis=0)), len(photos), '+')}")
    for at, photo in enumerate(read):
        for model in DEFAULT_PAIR:
            for path, written in to_read.items():
                click.echo(f"{photo.name}\t{model}\t{path}\t{written[model][at].text}")


if __name__ == "__main__":
    main()
