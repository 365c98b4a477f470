"""How well SigLIP tells a picture's own context from another's, at each `relevant_from`."""

from pathlib import Path

import click
import numpy as np

from qacap.data import read_split
from qacap.evidence.gathering import embed_view
from qacap.models.cache import View
from qacap.models.encoders.siglip_text import embed_text
from qacap.models.families.smolvlm.context_network import split_sentences
from qacap.tables import Table


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="Concadia. Its train split is used.")
@click.option("--limit", default=240, show_default=True)
def main(data: Path, limit: int) -> None:
    photos = read_split(data, "train", limit)
    embeddings = np.stack([embed_view(View(photo.path, cached=True)) for photo in photos])
    # Contexts by pictures, for the sentence that fits best.
    closeness = np.stack(
        [
            np.max(
                [embeddings @ embed_text(s).numpy() for s in split_sentences(photo.context)], axis=0
            )
            for photo in photos
        ]
    )
    own = np.eye(len(photos), dtype=bool)
    rows = [
        [f"{least:g}", *(f"{(closeness[each] >= least).mean():.1%}" for each in (own, ~own))]
        for least in (-0.02, 0, 0.01, 0.02, 0.03, 0.04, 0.06)
    ]
    click.echo(Table("Contexts that are read", ["relevant_from", "Own", "Others"], rows).as_text())


if __name__ == "__main__":
    main()
