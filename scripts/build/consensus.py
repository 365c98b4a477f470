"""Fit the two maps of the `consensus` signal to the captions of training photos.

Version 1 is from Flickr8k, COCO and the household set. Version 2 goes on from it with `--start`,
on the set that scripts/build/vizwiz_set.py gathers.
"""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from sklearn.linear_model import RidgeCV
from tqdm import tqdm

from qacap.data import read_split
from qacap.evidence.gathering import embed_view
from qacap.metrics.tokenizer import tokenize
from qacap.models.cache import View
from qacap.models.encoders.minilm import sentence_vector
from qacap.models.encoders.siglip_text import embed_text

_PENALTIES = np.logspace(-3, 1, 9)


@click.command(help=__doc__)
@click.option("--data", "folders", multiple=True, required=True, type=Path)
@click.option("--limit", default=1000, show_default=True, help="Photos from each folder.")
@click.option("--start", type=Path, help="Earlier maps. Only what they get wrong is fitted.")
@click.option("--output", required=True, type=Path)
def main(folders: Sequence[Path], limit: int, start: Path | None, output: Path) -> None:
    photos = [photo for folder in folders for photo in read_split(folder, "train", limit)]
    of_photos, of_texts = [], []
    for photo in tqdm(photos, "Photos", mininterval=10):
        meanings = [sentence_vector(" ".join(tokenize(text))).numpy() for text in photo.captions]
        embedding = embed_view(View(photo.path, None, cached=True))
        of_photos.append((embedding, np.mean(meanings, axis=0)))
        of_texts.append((embed_text(photo.captions[0]).numpy(), meanings[0]))
    maps: dict[str, NDArray[np.float64]] = {}
    for name, pairs in {"photo": of_photos, "text": of_texts}.items():
        given, wanted = map(np.array, zip(*pairs, strict=True))
        weight = np.zeros((wanted.shape[1], given.shape[1]))
        weight += load_file(start)[f"{name}.weight"] if start else 0
        fit = RidgeCV(_PENALTIES).fit(given, wanted - given @ weight.T)
        maps |= {f"{name}.weight": weight + fit.coef_, f"{name}.bias": fit.intercept_}
    save_file({name: np.ascontiguousarray(each, np.float16) for name, each in maps.items()}, output)


if __name__ == "__main__":
    main()
