"""How well qacap's definition of a right caption agrees with Flickr8k's expert ratings."""

import hashlib
from collections import defaultdict
from pathlib import Path
from statistics import median

import click
import numpy as np
from tqdm import tqdm

from qacap.evaluation.rightness import RIGHT_FROM, closeness
from qacap.metrics.intervals import Floats, Statistic, bootstrap, mean_statistic
from qacap.tables import share

_ALMOST_RIGHT = 3  # of 4: "describes the image, with minor mistakes"


def kappa(totals: Floats) -> Floats:
    neither, only_experts, only_qacap, both = totals
    chance = (both + only_qacap) * (only_qacap + neither) + (both + only_experts) * (
        only_experts + neither
    )
    return np.asarray(2 * (both * neither - only_qacap * only_experts) / chance)


@click.command(help=__doc__)
@click.argument("flickr8k", type=Path)
def main(flickr8k: Path) -> None:
    def lines(name: str) -> list[list[str]]:
        return [line.split("\t") for line in (flickr8k / name).read_text("utf-8").splitlines()]

    captions = {line[0]: line[1] for line in lines("Flickr8k.token.txt")}
    counts: dict[str, Floats] = defaultdict(lambda: np.zeros(4))
    for photo, key, *ratings in tqdm(lines("ExpertAnnotations.txt")):
        # The definition was chosen on the other half of the photos.
        if hashlib.sha256(photo.encode()).digest()[0] % 2:
            own = (f"{photo}#{number}" for number in range(5))
            right = closeness(captions[key], [captions[k] for k in own if k != key]) >= RIGHT_FROM
            counts[photo][2 * right + (median(map(int, ratings)) >= _ALMOST_RIGHT)] += 1
    table = np.array(list(counts.values()))
    neither, only_experts, only_qacap, both = table.T
    figures = {
        "Cohen's kappa": Statistic(table, kappa),
        "Same verdict": mean_statistic(neither + both, table.sum(axis=1)),
        "Right by qacap, and by the experts too": mean_statistic(both, both + only_qacap),
        "Right by the experts, and by qacap too": mean_statistic(both, both + only_experts),
    }
    click.echo(f"{table.sum():.0f} rated captions of {len(table)} photos")
    for name, estimate in bootstrap([figures]).items():
        click.echo(f"{name}: {share(estimate, len(table))}")


if __name__ == "__main__":
    main()
