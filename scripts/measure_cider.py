"""CIDEr-D of the untuned base model and of checkpoints, on clean and noisy photos. Needs Java."""

import json
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import click
import numpy as np
import torch
from intervals import mean_with_interval
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from tqdm import trange

from qacap.data import read_split
from qacap.data.photo import CaptionedPhoto, Split
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.families import build_network
from qacap.models.network import Network
from qacap.models.trained import TrainedCaptioner
from qacap.noise import Noise
from qacap.training.features import FeatureCache

BATCH_SIZE = 8
VIEWS = {"clean": None, "noisy": Noise("random", seed=0)}


def write_captions(
    networks: Sequence[Network], photos: Sequence[CaptionedPhoto], noise: Noise | None
) -> list[list[str]]:
    first, *peers = networks
    cache = FeatureCache(first)
    texts: list[list[str]] = [[] for _ in networks]
    for start in trange(0, len(photos), BATCH_SIZE):
        features = [cache.get(photo.path, noise) for photo in photos[start : start + BATCH_SIZE]]
        for so_far, batch in zip(texts, first.decode(torch.stack(features), peers), strict=True):
            so_far.extend(caption.text for caption in batch)
    return texts


def cider_of_each(texts: Sequence[str], photos: Sequence[CaptionedPhoto]) -> np.ndarray:
    def tokenize(groups: Sequence[Sequence[str]]) -> object:
        one_line = [[{"caption": " ".join(text.split())} for text in group] for group in groups]
        return PTBTokenizer().tokenize(dict(enumerate(one_line)))

    references = tokenize([photo.captions for photo in photos])
    _, scores = Cider().compute_score(references, tokenize([[text] for text in texts]))
    return 100 * np.asarray(scores)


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
    networks = [
        build_network("smolvlm", {}) if model == "base" else TrainedCaptioner(model).network
        for model in models
    ]
    written = {}
    for view, noise in VIEWS.items():
        written[view] = dict(zip(models, write_captions(networks, photos, noise), strict=True))
        scores = {model: cider_of_each(texts, photos) for model, texts in written[view].items()}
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
