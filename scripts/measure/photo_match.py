"""Kendall's tau-c between Flickr8k's expert ratings and the photo match, beside CIDEr-D's.

As in the CLIPScore paper, each expert's rating counts alone, and a rated caption that is one of
the photo's own references is left out.
"""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from scipy.stats import kendalltau
from tqdm import tqdm

from qacap.data.flickr8k import TOKEN_FILE, photo_folder
from qacap.evaluation.photo_match import photo_match
from qacap.evidence.gathering import embed_view
from qacap.metrics.scores import References
from qacap.models.cache import View
from qacap.models.encoders.siglip_text import embed_text
from qacap.models.runtime.precision import Runtime

_RESAMPLES = 1000


@click.command(help=__doc__)
@click.argument("flickr8k", type=Path)
def main(flickr8k: Path) -> None:
    def lines(name: str) -> list[list[str]]:
        return [line.split("\t") for line in (flickr8k / name).read_text("utf-8").splitlines()]

    captions, folder = {line[0]: line[1] for line in lines(TOKEN_FILE)}, photo_folder(flickr8k)
    rated = [line for line in lines("ExpertAnnotations.txt") if not line[1].startswith(line[0])]
    # By caption, so that each is embedded once.
    rated = sorted(rated, key=lambda line: line[1])
    photos = sorted({line[0] for line in rated})
    of_photo = {photo: embed_view(View(folder / photo, cached=True)) for photo in photos}

    pairs = [(captions[key], of_photo[photo]) for photo, key, *_ in rated]
    fits = [(photo_match(text, e), embed_text(text).numpy() @ e) for text, e in tqdm(pairs)]
    references = References([[captions[f"{line[0]}#{n}"] for n in range(5)] for line in rated])
    scores = {
        "Photo match": np.array([match for match, _ in fits]),
        "SigLIP's plain cosine": np.array([cosine for _, cosine in fits]),
        "CIDEr-D": references.measure([text for text, _ in pairs]).cider_of_each,
    }
    ratings = np.array([line[2:] for line in rated], int)
    rows_of_photo = defaultdict(list)
    for at, line in enumerate(rated):
        rows_of_photo[line[0]].append(at)

    def taus(sample: list[str]) -> list[float]:
        rows = [at for photo in sample for at in rows_of_photo[photo]]
        return [
            kendalltau(each[rows].repeat(3), ratings[rows].ravel(), variant="c").statistic
            for each in scores.values()
        ]

    generator = np.random.default_rng(0)
    resamples = (list(generator.choice(photos, len(photos))) for _ in range(_RESAMPLES))
    table = np.array([taus(photos), *map(taus, resamples)])
    columns = dict(zip(scores, table.T, strict=True))
    columns["Photo match minus CIDEr-D"] = columns["Photo match"] - columns["CIDEr-D"]
    click.echo(f"{len(rated):,} rated captions of {len(photos):,} photos, on {Runtime.best()}")
    for name, (value, *resampled) in columns.items():
        low, high = np.percentile(resampled, [2.5, 97.5])
        click.echo(f"{name}: {value:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()
