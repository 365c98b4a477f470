"""How well qacap's definition of a right caption agrees with verdicts made beside the photos."""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

import click
import numpy as np
from tqdm import tqdm

from qacap.data import read_split
from qacap.evaluation.rightness import is_right
from qacap.evidence.gathering import printed_lines
from qacap.metrics.intervals import Floats, Statistic, bootstrap, mean_statistic
from qacap.tables import share

_ALMOST_RIGHT = 3  # of 4: "describes the image, with minor mistakes"
_VERDICTS = Path(__file__).parents[2] / "annotations" / "vizwiz-verdicts.csv"

# A photo's name, and whether its caption is right by qacap and by the judge.
Judged = tuple[str, bool, bool]


def kappa(totals: Floats) -> Floats:
    neither, only_judge, only_qacap, both = totals
    chance = (both + only_qacap) * (only_qacap + neither) + (both + only_judge) * (
        only_judge + neither
    )
    return np.asarray(2 * (both * neither - only_qacap * only_judge) / chance)


def expert_verdicts(flickr8k: Path) -> Iterator[Judged]:
    def lines(name: str) -> list[list[str]]:
        return [line.split("\t") for line in (flickr8k / name).read_text("utf-8").splitlines()]

    captions = {line[0]: line[1] for line in lines("Flickr8k.token.txt")}
    for photo, key, *ratings in tqdm(lines("ExpertAnnotations.txt")):
        # The threshold was chosen on the other half of the photos.
        if hashlib.sha256(photo.encode()).digest()[0] % 2:
            own = (f"{photo}#{number}" for number in range(5))
            right = is_right(captions[key], [captions[k] for k in own if k != key])
            yield photo, right, median(map(int, ratings)) >= _ALMOST_RIGHT


def model_verdicts(vizwiz: Path) -> Iterator[Judged]:
    photos = {photo.path.name: photo for photo in read_split(vizwiz, "dev")}
    for row in csv.DictReader(_VERDICTS.read_text("utf-8").splitlines()):
        photo = photos[row["image"]]
        printed = printed_lines(photo.path)
        yield row["image"], is_right(row["caption"], photo.captions, printed), row["right"] == "1"


def report(judged: Iterable[Judged], judge: str) -> None:
    counts: dict[str, Floats] = defaultdict(lambda: np.zeros(4))
    for photo, by_qacap, by_judge in judged:
        counts[photo][2 * by_qacap + by_judge] += 1
    table = np.array(list(counts.values()))
    neither, only_judge, only_qacap, both = table.T
    figures = {
        "Cohen's kappa": Statistic(table, kappa),
        "Same verdict": mean_statistic(neither + both, table.sum(axis=1)),
        f"Right by qacap, and by {judge} too": mean_statistic(both, both + only_qacap),
        f"Right by {judge}, and by qacap too": mean_statistic(both, both + only_judge),
    }
    click.echo(f"{table.sum():.0f} rated captions of {len(table)} photos")
    for name, estimate in bootstrap([figures]).items():
        click.echo(f"{name}: {share(estimate, len(table))}")


@click.command(help=__doc__)
@click.argument("flickr8k", type=Path, required=False)
@click.option("--vizwiz", type=Path, help="Also check it against the model-labelled verdicts.")
def main(flickr8k: Path | None, vizwiz: Path | None) -> None:
    if not (flickr8k or vizwiz):
        raise click.UsageError("Give Flickr8k's folder, or --vizwiz.")
    if flickr8k:
        report(expert_verdicts(flickr8k), "the experts")
    if vizwiz:
        report(model_verdicts(vizwiz), "the model")


if __name__ == "__main__":
    main()
