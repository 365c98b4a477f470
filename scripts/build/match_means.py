"""Write the mean embeddings that the photo match subtracts, from 80 of COCO's training photos."""

from pathlib import Path

import click
import numpy as np
from safetensors.numpy import save

from qacap.data import read_split
from qacap.evaluation.photo_match import MEANS_FILE
from qacap.evidence.gathering import embed_view
from qacap.models.cache import View
from qacap.models.encoders.siglip_text import embed_text

_PHOTOS = 80


@click.command(help=__doc__)
@click.argument("coco", type=Path)
def main(coco: Path) -> None:
    photos = read_split(coco, "train", _PHOTOS)
    means = {
        "photo": np.mean([embed_view(View(each.path, cached=True)) for each in photos], axis=0),
        "sentence": np.mean([embed_text(photo.captions[0]).numpy() for photo in photos], axis=0),
    }
    MEANS_FILE.write_bytes(save(means))


if __name__ == "__main__":
    main()
