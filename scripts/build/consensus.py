"""Fit the two maps of the `consensus` signal to the captions of training photos.

The shipped maps are from Flickr8k, COCO and the household set. The photos get the same mix of
damage as a calibration's.
"""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from sklearn.linear_model import RidgeCV
from tqdm import tqdm

from qacap.data import read_split
from qacap.evaluation.calibration_examples import mixed_views
from qacap.evidence.gathering import embed_view
from qacap.metrics.tokenizer import tokenize
from qacap.models.cache import View
from qacap.models.encoders.minilm import sentence_vector
from qacap.models.encoders.siglip_text import embed_text

_PENALTIES = np.logspace(-3, 1, 9)


@click.command(help=__doc__)
@click.option("--data", "folders", multiple=True, required=True, type=Path)
@click.option("--limit", default=1000, show_default=True, help="Photos from each folder.")
@click.option("--output", required=True, type=Path)
def main(folders: Sequence[Path], limit: int, output: Path) -> None:
    views = [
        (photo, change)
        for folder in folders
        for change, photos in mixed_views(read_split(folder, "train", limit)).items()
        for photo in photos
    ]
    of_photos, of_texts = [], []
    for photo, change in tqdm(views, "Photos", mininterval=10):
        meanings = [sentence_vector(" ".join(tokenize(text))).numpy() for text in photo.captions]
        embedding = embed_view(View(photo.path, change, cached=True))
        of_photos.append((embedding, np.mean(meanings, axis=0)))
        of_texts.append((embed_text(photo.captions[0]).numpy(), meanings[0]))
    maps: dict[str, NDArray[np.float64]] = {}
    for name, pairs in {"photo": of_photos, "text": of_texts}.items():
        fit = RidgeCV(_PENALTIES).fit(*map(np.array, zip(*pairs, strict=True)))
        maps |= {f"{name}.weight": fit.coef_, f"{name}.bias": fit.intercept_}
    save_file({name: np.ascontiguousarray(each, np.float16) for name, each in maps.items()}, output)


if __name__ == "__main__":
    main()
