"""Fit the two linear maps of the consensus signal to the captions of training photos."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import normalize
from tqdm import tqdm

from qacap.data import read_split
from qacap.evaluation.examples import mixed_views
from qacap.metrics.tokenizer import tokenize
from qacap.models.encoders.minilm import sentence_vector
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.encoders.siglip_text import embed_text
from qacap.models.features import FeatureCache
from qacap.models.runtime.precision import Runtime
from qacap.safety.signals.consensus import MAPS_FILE

_WIDTH = 128  # of the sentence encoder's 384, which keeps the file small

Rows = Sequence[NDArray[np.float32]]


def fit_map(
    name: str, embeddings: Rows, meanings: NDArray[np.float32]
) -> dict[str, NDArray[np.float16]]:
    # The penalty is chosen by leaving out one row at a time.
    ridge = RidgeCV(np.logspace(-3, 1, 9)).fit(normalize(np.stack(embeddings)), meanings)
    click.echo(f"{name}: {len(embeddings)} rows, penalty {ridge.alpha_:.3g}")
    parts = {"weight": ridge.coef_, "bias": ridge.intercept_}
    return {f"{name}.{part}": np.ascontiguousarray(v, np.float16) for part, v in parts.items()}


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=Path)
@click.option("--limit", default=3000, show_default=True, help="Photos from each folder.")
@click.option("--output", type=Path, default=MAPS_FILE)
def main(data: Sequence[Path], limit: int, output: Path) -> None:
    features = FeatureCache(Regions(Runtime.best()))
    views = [
        (photo, change)
        for folder in data
        for change, photos in mixed_views(read_split(folder, "train", limit)).items()
        for photo in photos
    ]
    photo_rows, mean_meanings, text_rows, own_meanings = [], [], [], []
    for photo, change in tqdm(views, "Photos", mininterval=10):
        meanings = [sentence_vector(" ".join(tokenize(text))).numpy() for text in photo.captions]
        photo_rows.append(features.get(photo.path, change)[0].float().cpu().numpy())
        mean_meanings.append(np.mean(meanings, axis=0))
        text_rows.append(embed_text(photo.captions[0]).numpy())
        own_meanings.append(meanings[0])
    axes = np.linalg.svd(mean_meanings, full_matrices=False).Vh[:_WIDTH].T  # (384, 128)
    maps = fit_map("photo", photo_rows, mean_meanings @ axes)
    save_file(maps | fit_map("text", text_rows, own_meanings @ axes), output)
    click.echo(output)


if __name__ == "__main__":
    main()
