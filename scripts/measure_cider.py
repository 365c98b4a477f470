"""CIDEr-D of the untuned base model and of checkpoints, on clean and noisy photos. Needs Java."""

import json
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import click
import numpy as np
import torch
from intervals import mean_with_interval
from numpy.typing import NDArray
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from tqdm import trange

from qacap.batch import BATCH_SIZE
from qacap.caption import Caption
from qacap.data import read_split
from qacap.data.photo import CaptionedPhoto, Split
from qacap.models.checkpoint import DEFAULT_PAIR, Checkpoint, find_checkpoint
from qacap.models.families import build_network
from qacap.models.network import Network
from qacap.models.trained import TrainedCaptioner
from qacap.noise import Noise
from qacap.training.features import FeatureCache

VIEWS = {"clean": None, "noisy": Noise("random", seed=0)}


def write_captions(
    networks: Sequence[Network], photos: Sequence[CaptionedPhoto], noise: Noise | None
) -> list[list[Caption]]:
    first, *peers = networks
    cache = FeatureCache(first)
    captions: list[list[Caption]] = [[] for _ in networks]
    for start in trange(0, len(photos), BATCH_SIZE):
        features = [cache.get(photo.path, noise) for photo in photos[start : start + BATCH_SIZE]]
        for so_far, batch in zip(captions, first.decode(torch.stack(features), peers), strict=True):
            so_far.extend(batch)
    return captions


def cider_of_each(
    captions: Sequence[Caption], photos: Sequence[CaptionedPhoto]
) -> NDArray[np.float64]:
    def tokenize(groups: Sequence[Sequence[str]]) -> object:
        one_line = [[{"caption": " ".join(text.split())} for text in group] for group in groups]
        return PTBTokenizer().tokenize(dict(enumerate(one_line)))

    references = tokenize([photo.captions for photo in photos])
    _, scores = Cider().compute_score(references, tokenize([[each.text] for each in captions]))
    return np.asarray(100 * scores)


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=click.Path(path_type=Path))
@click.option("--split", type=click.Choice(["dev", "test"]), default="dev")
@click.option("--limit", type=int, help="At most this many photos from each folder.")
@click.option("--model", "models", multiple=True, default=("base", *DEFAULT_PAIR))
@click.option("--captions", type=click.Path(path_type=Path), help="Also write the captions here.")
def main(
    data: Sequence[Path],
    split: Split,
    limit: int | None,
    models: Sequence[str],
    captions: Path | None,
) -> None:
    photos = [photo for folder in data for photo in read_split(folder, split, limit)]
    # A new adapter changes nothing. With the same shape as the others, it shares their batch.
    tuned = Checkpoint.read(find_checkpoint(models[-1])).config.network
    networks = [
        build_network("smolvlm", tuned) if model == "base" else TrainedCaptioner(model).network
        for model in models
    ]
    written = {}
    for view, noise in VIEWS.items():
        said = dict(zip(models, write_captions(networks, photos, noise), strict=True))
        written[view] = {model: [each.text for each in said[model]] for model in models}
        scores = {model: cider_of_each(said[model], photos) for model in models}
        click.echo(f"{view}, {len(photos)} photos")
        for model in models:
            click.echo(f"  {model}: {mean_with_interval(scores[model])}")
        for first, second in combinations(models, 2):
            gain = mean_with_interval(scores[second] - scores[first], sign="+")
            click.echo(f"  {second} - {first}: {gain}")
    if captions:
        captions.write_text(json.dumps({"photos": [p.path.name for p in photos]} | written))


if __name__ == "__main__":
    main()
