"""How far the path that users get is from fp32, on the dev views that calibration uses."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from qacap.caption import Caption
from qacap.data import read_split
from qacap.engine import Engine, Request
from qacap.evaluation.calibration_examples import mixed_views
from qacap.metrics.intervals import mean_estimate
from qacap.metrics.scores import References
from qacap.models.cache import runtime_name
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.photos.noise import Noise
from qacap.tables import figure
from scripts.measure.real_photos import caption_folder, is_named, printed_names


def confidence_gaps(first: Caption, second: Caption) -> Iterator[float]:
    """Up to the first word that differs: after it, the two answer different questions."""
    for one, other in zip(first.words, second.words, strict=False):
        if one.text != other.text or one.confidence is None or other.confidence is None:
            return
        yield abs(one.confidence - other.confidence)


def _difference(of_each: NDArray[np.float64]) -> str:
    return str(figure(mean_estimate(of_each), len(of_each), "+"))


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=click.Path(path_type=Path))
@click.option("--limit", type=int, help="At most this many photos from each folder.")
@click.option("--medicines", type=Path, help="The test photos of medicine packs.")
@click.option("--read", multiple=True, type=Path, help="Print both paths' captions of this photo.")
@click.option("--captions", type=Path, default="runs/fidelity", help="Kept here, to resume.")
def main(
    data: Sequence[Path],
    limit: int | None,
    medicines: Path | None,
    read: Sequence[Path],
    captions: Path,
) -> None:
    groups = [g for each in data for g in mixed_views(read_split(each, "dev", limit)).items()]
    scored, to_read, packs = {}, {}, {}
    for path, precision in {"tuned": "", "fp32": "fp32"}.items():
        os.environ["QACAP_PRECISION"] = precision
        engine = Engine(DEFAULT_PAIR, cache=True, log_folder=captions, until="caption")
        click.echo(f"{path}: {runtime_name()}")
        views = (Request(photo.path, change) for change, photos in groups for photo in photos)
        scored[path], to_read[path] = (
            {m: [row.caption for row in rows if row.system.name == m] for m in DEFAULT_PAIR}
            for rows in (engine.rows(views), engine.rows(map(Request, read)))
        )
        packs[path] = caption_folder(medicines, DEFAULT_PAIR) if medicines else {}

    references = References([photo.captions for _, photos in groups for photo in photos])
    cider = {
        (path, model): references.measure([caption.text for caption in own]).cider_of_each
        for path, by_model in scored.items()
        for model, own in by_model.items()
    }
    changes = [cider["tuned", model] - cider["fp32", model] for model in DEFAULT_PAIR]
    for model, change in zip(DEFAULT_PAIR, changes, strict=True):
        pairs = list(zip(scored["tuned"][model], scored["fp32"][model], strict=True))
        click.echo(
            f"{model}: CIDEr {_difference(change)}; word confidence "
            f"off by {np.mean([gap for pair in pairs for gap in confidence_gaps(*pair)]):.3f}; "
            f"{sum(one.text == other.text for one, other in pairs)} of {len(pairs)} captions equal"
        )
    click.echo(f"both: CIDEr {_difference(np.mean(changes, axis=0))}")
    is_camera = [
        isinstance(change, Noise) and change.kind == "camera"
        for change, photos in groups
        for _ in photos
    ]
    for path in scored:
        gains = (cider[path, DEFAULT_PAIR[1]] - cider[path, DEFAULT_PAIR[0]])[is_camera]
        click.echo(f"{path}: DualNet gains {_difference(gains)} on {len(gains)} camera views")
    for model in packs["tuned"]:
        tuned, plain = (is_named(each[model], printed_names()) for each in packs.values())
        click.echo(
            f"{model}: names {tuned.sum()} of {len(tuned)} packs, against {plain.sum()} in fp32; "
            f"{(plain & ~tuned).sum()} lost and {(tuned & ~plain).sum()} gained"
        )
    for at, photo in enumerate(read):
        for model in DEFAULT_PAIR:
            for path, own in to_read.items():
                click.echo(f"{photo.name}\t{model}\t{path}\t{own[model][at].text}")


if __name__ == "__main__":
    main()
